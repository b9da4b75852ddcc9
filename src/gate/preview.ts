import { checkBounds } from '../contract/bounds.ts';
import type { JsonObject } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Call } from '../core/call.ts';
import type { Ballot } from '../core/decide.ts';
import { differences, factDifferences } from '../core/differences.ts';
import { draftEdit } from './edit.ts';
import type { Gate } from './gate.ts';
import { type PersonPrincipal, reachableCall } from './principal.ts';

export interface Preview {
  summary?: string;
  changes: Call['revisions'][number]['changes'];
}

/** How a call would read after an edit. Nothing is recorded. Undefined if the edit changes nothing. */
export async function previewEdit(
  gate: Gate,
  principal: PersonPrincipal,
  callId: string,
  { revision, args }: { revision: number; args: JsonObject },
): Promise<Preview | undefined> {
  checkBounds('args', args, LIMITS.argsBytes);
  const call = await reachableCall(gate, principal, callId);
  const { person, channel, authentication } = principal;
  const ballot: Ballot = { person: person.name, verdict: 'approve', revision, channel, authentication };
  const { proposal } = (await draftEdit(gate, await gate.rulebook.active(), call, ballot, args)) ?? {};
  if (!proposal) return undefined;
  return {
    summary: proposal.summary,
    changes: [...differences('args', call.args, proposal.args), ...factDifferences(call, proposal)],
  };
}
