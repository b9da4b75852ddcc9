import { checkBounds } from '../contract/bounds.ts';
import { Refusal } from '../contract/errors.ts';
import type { JsonObject } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Call, Proposal } from '../core/call.ts';
import { advance } from '../core/clock.ts';
import { type Ballot, editedFields, objection } from '../core/decide.ts';
import { haveFactsMoved } from '../core/differences.ts';
import { eligible } from '../core/review.ts';
import type { Policy } from '../policy/policy.ts';
import { type Arguments, parseArguments } from '../tools/arguments.ts';
import type { FactsAnswer } from '../tools/facts.ts';
import type { Tool } from '../tools/tool.ts';
import { factsFor, factsUnavailable, keptFacts, loaded, refusedByFacts } from './facts.ts';
import type { Gate } from './gate.ts';
import { type Docket, docketFor, judgeStored, questionOf } from './judge.ts';
import { argumentsOf, propose } from './proposal.ts';

export interface DraftEdit {
  proposal: Proposal;
  docket: Docket;
  factsMoved: boolean;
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
  if (policy.hash !== seen.policyHash) await checkStillEditable(gate, policy, seen, ballot.person, edited);

  const unedited = argumentsOf(gate, seen);
  const merged = { ...unedited.real, ...edited };
  checkBounds('args', merged, LIMITS.argsBytes);
  const args = parseArguments(tool, merged);
  const answer = await available(gate, tool, seen, args);
  // Only the unedited call tells what has moved by itself. It is asked last, so that no move slips between.
  const current = keptFacts(gate, seen.id, await available(gate, tool, seen, unedited));
  const question = questionOf(seen, args.real, loaded(answer).real);
  return {
    proposal: propose(gate, seen, args, tool, keptFacts(gate, seen.id, answer)),
    docket: docketFor(gate, policy, question, seen.createdAt, refusedByFacts(answer)),
    factsMoved: haveFactsMoved(seen, current, tool.facts?.watch),
  };
}

async function available(gate: Gate, tool: Tool, call: Call, args: Arguments): Promise<FactsAnswer> {
  const answer = await factsFor(gate, tool, call, args);
  if (answer.kind === 'unavailable') throw factsUnavailable(call);
  return answer;
}

/** A vote meets a new policy at the check before running. Nothing later asks who made an edit. */
async function checkStillEditable(
  gate: Gate,
  policy: Policy,
  call: Call,
  person: string,
  edited: JsonObject,
): Promise<void> {
  const { db } = gate.store;
  const { ruling } = await judgeStored(gate, { db, policy, now: (await gate.store.moment(db)).now }, call);
  const { stages, editable } = ruling.kind === 'review' ? ruling : { stages: [], editable: {} };
  const today: Call = { ...call, review: call.review && { ...call.review, stages, editable } };
  if (!stages.some((_, index) => eligible(today, index, policy.roster).some(({ name }) => name === person)))
    throw new Refusal('not_editable', 'The policy has changed, and no longer lets you edit this call.');
  editedFields(today, edited);
}
