import { type Call, type Facts, isApproved, type Obstacle } from '../core/call.ts';
import type { Change } from '../core/change.ts';
import type { Finding } from '../core/clear.ts';
import type { Command } from '../core/transition.ts';
import { visibleLine } from '../core/visible.ts';
import type { Policy, Sums } from '../policy/policy.ts';
import { pauseCovering } from '../store/pauses.ts';
import { isSubjectTaken, subjectActedOnSince } from '../store/subjects.ts';
import { entriesOf } from '../store/terms.ts';
import type { Tool } from '../tools/tool.ts';
import { type Transaction, withCall } from './commit.ts';
import { factsFor, keptFacts, loaded, refusedByFacts } from './facts.ts';
import type { Gate } from './gate.ts';
import { type Assessment, type Docket, docketFor, judge, lockNames, questionOf } from './judge.ts';
import { argumentsOf, summarise } from './proposal.ts';
import { toolChange } from './tool-changes.ts';

const SUBJECT_TAKEN: Obstacle = {
  kind: 'subject',
  because: 'another call on the same subject has to end first',
};

/** The check before running: fresh facts, then one transaction that confirms everything and claims attempt 1. */
export async function checkAgain(gate: Gate, seen: Call): Promise<Change> {
  for (;;) {
    const checked = await gate.rulebook.under((policy) => checkUnder(gate, policy, seen));
    if (checked) return checked;
  }
}

/** Undefined if the facts went stale before they could be judged. */
async function checkUnder(gate: Gate, policy: Policy, seen: Call): Promise<Change | undefined> {
  const apply = (command: Command): Promise<Change> =>
    withCall(gate, seen.id, { policy }, (tx, call) => tx.apply(call, command));
  const denial = (await toolChange(gate, seen)) ?? policy.forbids(seen);
  if (denial) return apply({ type: 'deny', denial, policyHash: policy.hash });
  const tool = gate.tools.get(seen.tool) as Tool;
  const args = argumentsOf(gate, seen);

  const loadedAt = tool.facts && seen.subjectKey ? (await gate.store.moment(gate.store.db)).now : undefined;
  const answer = await factsFor(gate, tool, seen, args);
  if (answer.kind === 'unavailable') {
    return apply({
      type: 'hold',
      by: { kind: 'facts', because: 'its facts cannot be loaded at the moment' },
    });
  }

  const { facts, real } = loaded(answer);
  const docket = docketFor(
    gate,
    policy,
    questionOf(seen, args.real, real),
    seen.createdAt,
    refusedByFacts(answer),
  );
  const shown = { ...keptFacts(gate, seen.id, answer), summary: summarise(gate, tool, args, facts) };
  const locks = { names: lockNames(docket, seen.subjectKey) };
  return withCall(gate, seen.id, { policy, locks }, async (tx, call) => {
    if (!isApproved(call) || call.revision !== seen.revision) return tx.apply(call, { type: 'advance' });
    // Facts that were read while another call acted on the subject say nothing. In this order, since
    // that call can end between the two questions.
    if (await isSubjectTaken(tx.db, call)) return tx.apply(call, { type: 'hold', by: SUBJECT_TAKEN });
    if (loadedAt !== undefined && (await subjectActedOnSince(tx.db, call, loadedAt))) return undefined;

    const assessment = await judge(tx, call.id, docket, await entriesOf(tx.db, call.id));
    const finding = await findingFor(tx, call, tool, docket, assessment, shown);
    const cleared = await tx.apply(call, { type: 'clear', finding });
    await assessment.count(cleared.call);
    return cleared;
  });
}

export async function findingFor(
  tx: Transaction,
  call: Call,
  tool: Tool,
  { question }: Docket,
  { ruling, policyHash, sums }: Assessment,
  { facts, secretFacts, summary }: Pick<Call, keyof Facts | 'summary'>,
): Promise<Finding> {
  const { idempotent, attempts, timeoutMs } = tool;
  return {
    ruling,
    policyHash,
    facts,
    secretFacts,
    summary,
    watch: tool.facts?.watch,
    obstacle: ruling.kind === 'deny' ? undefined : await obstacleTo(tx, call, question, sums),
    // Holdpoint never runs a caller's tool, so it has no second attempt to make.
    terms: {
      idempotent,
      attempts: call.runBy === 'caller' ? 1 : attempts,
      timeoutMs,
      observable: tool.observe !== undefined,
    },
  };
}

async function obstacleTo(
  tx: Transaction,
  call: Call,
  question: Docket['question'],
  sums: Sums,
): Promise<Obstacle | undefined> {
  const held = await pauseOrHold(tx, call, question, sums);
  return held ?? ((await isSubjectTaken(tx.db, call)) ? SUBJECT_TAKEN : undefined);
}

/** What the operator has put in a call's way. */
export async function pauseOrHold(
  { db, policy, now }: Transaction,
  call: Call,
  question: Docket['question'],
  sums: Sums,
): Promise<Obstacle | undefined> {
  const pause = await pauseCovering(db, call);
  if (pause) return { kind: 'pause', because: `${pause.set_by} has paused such calls` };
  const hold = policy.hold({ ...question, now }, sums);
  return hold === undefined
    ? undefined
    : { kind: 'hold', because: `the hold "${visibleLine(hold)}" is in force` };
}
