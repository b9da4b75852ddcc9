import type { Call } from '../core/call.ts';
import { isStranded } from '../core/reassign.ts';
import { searchCalls } from '../store/search.ts';
import { withCall } from './commit.ts';
import type { Gate } from './gate.ts';
import { judgeStored } from './judge.ts';

const PAGE = 500;

/**
 * A waiting call meets a new policy just before it runs. One whose approvers have left would never
 * get that far, so others are asked now.
 */
export async function rescueStranded(gate: Gate): Promise<void> {
  const page = (after?: { rank: number; id: string }): ReturnType<typeof searchCalls> =>
    searchCalls(gate.store.db, { status: 'pending' }, PAGE, after);
  for (let found = await page(); found.length > 0; found = await page(found.at(-1))) {
    for (const { call } of found) if (isStranded(call, gate.rulebook.latest.roster)) await rescue(gate, call);
  }
}

async function rescue(gate: Gate, seen: Call): Promise<void> {
  const { call } = await gate.rulebook.under((policy) =>
    withCall(gate, seen.id, { policy }, async (tx, current) =>
      tx.apply(current, { type: 'reassign', judgement: await judgeStored(gate, tx, current) }),
    ),
  );
  if (isStranded(call, gate.rulebook.latest.roster)) {
    gate.log.error(
      { callId: call.id },
      'too few people are left to approve a waiting call: add them to the policy, or cancel it',
    );
  }
}
