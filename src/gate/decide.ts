import { checkBounds } from '../contract/bounds.ts';
import { Refusal } from '../contract/errors.ts';
import { LIMITS } from '../contract/limits.ts';
import type { DecisionRequest } from '../contract/requests.ts';
import type { Call } from '../core/call.ts';
import type { Ballot } from '../core/decide.ts';
import { entriesOf } from '../store/terms.ts';
import { accepted, commit, withCall } from './commit.ts';
import { draftEdit } from './edit.ts';
import type { Gate } from './gate.ts';
import { judge, lockNames } from './judge.ts';
import { asPerson, type Principal, reachableCall } from './principal.ts';
import { supersede } from './supersede.ts';

/** Every door's one way to approve, edit or reject. A refused decision is recorded, then thrown. */
export async function decide(
  gate: Gate,
  principal: Principal,
  callId: string,
  request: DecisionRequest,
): Promise<Call> {
  const { person, authentication, channel } = asPerson(principal);
  const { verdict, revision, args: fields } = request;
  if (fields && verdict === 'reject')
    throw new Refusal('invalid_request', 'args: only an approval can carry an edit.');
  checkBounds('args', fields, LIMITS.argsBytes);
  const seen = await reachableCall(gate, principal, callId);
  const comment = request.comment?.trim() || undefined;
  const ballot: Ballot = { person: person.name, verdict, revision, comment, channel, authentication };

  return gate.rulebook.under(async (policy) => {
    const draft = fields && (await draftEdit(gate, policy, seen, ballot, fields).catch(keepRefusal));
    if (!draft || draft instanceof Refusal)
      return commit(gate, callId, { type: 'decide', ballot, edit: draft }, { policy });

    const { proposal, docket, factsMoved } = draft;
    const locks = { names: lockNames(docket, proposal.subjectKey) };
    return withCall(gate, callId, { policy, locks }, async (tx, call) => {
      const assessment = await judge(tx, callId, docket, await entriesOf(tx.db, callId));
      const decided = await tx.apply(call, {
        type: 'decide',
        ballot,
        edit: { ...assessment, proposal, factsMoved },
      });
      if (decided.refusal) return decided;
      await assessment.count(decided.call);
      if (proposal.subjectKey !== call.subjectKey)
        await supersede(gate, tx, decided.call, (id) => id < callId);
      return decided;
    }).then(accepted);
  });
}

function keepRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}
