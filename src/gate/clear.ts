import { type Call, isApproved, type Obstacle } from '../core/call.ts';
import type { Change } from '../core/change.ts';
import type { Finding } from '../core/clear.ts';
import { type Denial, deny } from '../core/ruling.ts';
import type { Command } from '../core/transition.ts';
import { visibleLine } from '../core/visible.ts';
import type { Policy, Sums } from '../policy/policy.ts';
import { pauseCovering } from '../store/pauses.ts';
import { isSubjectTaken, subjectActedOnSince } from '../store/subjects.ts';
import { entriesOf } from '../store/terms.ts';
import { type Arguments, stillFit } from '../tools/arguments.ts';
import type { Tool } from '../tools/tool.ts';
import { type Transaction, withCall } from './commit.ts';
import type { Gate } from './gate.ts';
import {
  type Assessment,
  type Docket,
  docketFor,
  judge,
  loaded,
  lockNames,
  questionOf,
  refusedByFacts,
} from './judge.ts';
import { argumentsOf, factsFor, summarise } from './proposal.ts';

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
  const tool = gate.tools.get(seen.tool);
  const args = argumentsOf(gate, seen);
  const forbidden = policy.forbids(seen) ?? changedSince(seen, tool, args);
  if (forbidden || !tool) {
    return apply({
      type: 'deny',
      denial: forbidden ?? deny('tool_changed', 'The tool no longer exists.'),
      policyHash: policy.hash,
    });
  }

  const loadedAt = tool.facts && seen.subjectKey ? (await gate.store.moment(gate.store.db)).now : undefined;
  const answer = await factsFor(gate, tool, seen, args);
  if (answer.kind === 'unavailable') {
    gate.log.warn({ callId: seen.id, why: answer.why }, 'facts could not be loaded');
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
  const shown = { facts, summary: summarise(gate, tool, args, facts) };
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
  { facts, summary }: Pick<Call, 'facts' | 'summary'>,
): Promise<Finding> {
  const { idempotent, attempts, timeoutMs } = tool;
  return {
    ruling,
    policyHash,
    facts,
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

/** Whether the tool is still the one that a call was admitted for. */
export function isSameTool(call: Call, tool: Tool): boolean {
  return tool.version === call.toolVersion && tool.effect === call.effect && tool.runBy === call.runBy;
}

function changedSince(call: Call, tool: Tool | undefined, args: Arguments): Denial | undefined {
  if (!tool || (isSameTool(call, tool) && stillFit(tool, args.real))) return undefined;
  return deny('tool_changed', "The tool's definition changed while the call waited.");
}

async function obstacleTo(
  { db, policy, now }: Transaction,
  call: Call,
  question: Docket['question'],
  sums: Sums,
): Promise<Obstacle | undefined> {
  const pause = await pauseCovering(db, call);
  if (pause) return { kind: 'pause', because: `${pause.set_by} has paused such calls` };
  const hold = policy.hold({ ...question, now }, sums);
  if (hold !== undefined) return { kind: 'hold', because: `the hold "${visibleLine(hold)}" is in force` };
  return (await isSubjectTaken(db, call)) ? SUBJECT_TAKEN : undefined;
}
