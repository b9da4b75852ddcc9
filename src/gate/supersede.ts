import { type Call, isUnstarted } from '../core/call.ts';
import { supersededIds } from '../store/subjects.ts';
import { lockExisting, type Transaction } from './commit.ts';
import type { Gate } from './gate.ts';

/** Cancels the calls that one replaces as it comes to a subject, if its tool says that it does. */
export async function supersede(
  gate: Gate,
  tx: Transaction,
  call: Call,
  isOlder: (id: string) => boolean = () => true,
): Promise<void> {
  if (!gate.tools.get(call.tool)?.supersede || !isUnstarted(call)) return;
  for (const id of (await supersededIds(tx.db, call)).filter(isOlder))
    await tx.apply(await lockExisting(gate, tx.db, id), { type: 'supersede', by: call.id });
}
