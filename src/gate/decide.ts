import { checkBounds } from '../contract/bounds.ts';
import { Refusal } from '../contract/errors.ts';
import type { JsonObject } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import type { DecisionRequest } from '../contract/requests.ts';
import type { Call, Proposal } from '../core/call.ts';
import { advance } from '../core/clock.ts';
import { type Ballot, editedFields, objection } from '../core/decide.ts';
import type { Policy } from '../policy/policy.ts';
import { entriesOf } from '../store/terms.ts';
import { parseArguments } from '../tools/arguments.ts';
import { accepted, commit, withCall } from './commit.ts';
import type { Gate } from './gate.ts';
import { type Docket, docketFor, judge, loaded, lockNames, questionOf, refusedByFacts } from './judge.ts';
import { asPerson, type Principal, reachableCall } from './principal.ts';
import { argumentsOf, factsFor, factsUnavailable, propose } from './proposal.ts';

export interface DraftEdit {
  proposal: Proposal;
  docket: Docket;
}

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

    const { proposal, docket } = draft;
    const locks = { names: lockNames(docket, proposal.subjectKey) };
    return withCall(gate, callId, { policy, locks }, async (tx, call) => {
      const assessment = await judge(tx, callId, docket, await entriesOf(tx.db, callId));
      const decided = await tx.apply(call, { type: 'decide', ballot, edit: { ...assessment, proposal } });
      if (!decided.refusal) await assessment.count(decided.call);
      return decided;
    }).then(accepted);
  });
}

/** Puts edited arguments through all that a new call goes through. Undefined if nothing really changes. */
export async function draftEdit(
  gate: Gate,
  policy: Policy,
  seen: Call,
  ballot: Ballot,
  fields: JsonObject,
): Promise<DraftEdit | undefined> {
  // The transaction judges this again. Here it keeps a stranger from having facts loaded.
  const refusal = objection(advance(seen, policy.roster, Date.now()).call, ballot, policy.roster);
  if (refusal) throw refusal;
  const edited = editedFields(seen, fields);
  if (Object.keys(edited).length === 0) return undefined;

  const tool = gate.tools.get(seen.tool);
  const forbidden = policy.forbids(seen);
  if (!tool || forbidden)
    throw new Refusal('edit_denied', `The edit was not made. ${forbidden?.reason ?? 'The tool is gone.'}`);
  const merged = { ...argumentsOf(gate, seen).real, ...edited };
  checkBounds('args', merged, LIMITS.argsBytes);
  const args = parseArguments(tool, merged);
  const answer = await factsFor(gate, tool, seen, args);
  if (answer.kind === 'unavailable') throw factsUnavailable(gate, seen, answer.why);

  const { facts, real } = loaded(answer);
  return {
    proposal: propose(gate, seen, args, tool, facts),
    docket: docketFor(
      gate,
      policy,
      questionOf(seen, args.real, real),
      seen.createdAt,
      refusedByFacts(answer),
    ),
  };
}

function keepRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}
