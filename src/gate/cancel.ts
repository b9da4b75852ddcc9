import { Refusal } from '../contract/errors.ts';
import type { Call } from '../core/call.ts';
import { commit } from './commit.ts';
import type { Gate } from './gate.ts';
import { isAdmin, nameOf, type Principal, visibleCall } from './principal.ts';

export async function cancel(
  gate: Gate,
  principal: Principal,
  callId: string,
  comment?: string,
): Promise<Call> {
  if (!mayCancel(gate, principal, await visibleCall(gate, principal, callId))) {
    throw new Refusal(
      'forbidden',
      'Only its agent, the person it was made for, or an admin may cancel a call.',
    );
  }
  return commit(gate, callId, { type: 'cancel', by: nameOf(principal), comment });
}

/** For a call that the principal can see. */
export function mayCancel({ rulebook }: Gate, principal: Principal, call: Call): boolean {
  if (principal.kind === 'agent' || isAdmin(principal)) return true;
  return !principal.onlyCall && rulebook.latest.roster.identify(call.user)?.name === principal.person.name;
}
