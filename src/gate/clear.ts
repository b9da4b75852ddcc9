import { type Call, isApproved, type Obstacle } from '../core/call.ts';
import type { Change } from '../core/change.ts';
import type { Finding } from '../core/clear.ts';
import { type Denial, deny } from '../core/ruling.ts';
import { visibleLine } from '../core/visible.ts';
import type { Sums } from '../policy/policy.ts';
import { pauseCovering } from '../store/pauses.ts';
import { isSubjectTaken } from '../store/subjects.ts';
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
  lockNames,
  questionOf,
  refusedByFacts,
} from './judge.ts';
import { argumentsOf, factsFor, summarise } from './proposal.ts';

/** The check before running: fresh facts, then one transaction that confirms everything and claims attempt 1. */
export function checkAgain(gate: Gate, seen: Call): Promise<Change> {
  return gate.rulebook.under(async (policy) => {
    const tool = gate.tools.get(seen.tool);
    const args = argumentsOf(gate, seen);
    const forbidden = policy.forbids(seen) ?? changedSince(seen, tool, args);
    if (forbidden || !tool) {
      const denial = forbidden ?? deny('tool_changed', 'The tool no longer exists.');
      return withCall(gate, seen.id, { policy }, (tx, call) =>
        tx.apply(call, { type: 'deny', denial, policyHash: policy.hash }),
      );
    }

    const answer = await factsFor(gate, tool, seen, args);
    if (answer.kind === 'unavailable') {
      gate.log.warn({ callId: seen.id, why: answer.why }, 'facts could not be loaded');
      const by: Obstacle = { kind: 'facts', because: 'its facts cannot be loaded at the moment' };
      return withCall(gate, seen.id, {}, (tx, call) => tx.apply(call, { type: 'hold', by }));
    }

    const facts = answer.kind === 'loaded' ? answer.facts : undefined;
    const docket = docketFor(
      gate,
      policy,
      questionOf(seen, args.real, facts),
      seen.createdAt,
      refusedByFacts(answer),
    );
    const summary = summarise(tool, args, facts);
    return withCall(
      gate,
      seen.id,
      { policy, locks: { names: lockNames(docket, seen.subjectKey) } },
      async (tx, call) => {
        if (!isApproved(call) || call.revision !== seen.revision) return tx.apply(call, { type: 'advance' });
        const assessment = await judge(tx, call.id, docket, await entriesOf(tx.db, call.id));
        const finding = await findingFor(tx, call, tool, docket, assessment, summary);
        const cleared = await tx.apply(call, { type: 'clear', finding });
        await assessment.count(cleared.call);
        return cleared;
      },
    );
  });
}

export async function findingFor(
  tx: Transaction,
  call: Call,
  tool: Tool,
  { question }: Docket,
  { ruling, policyHash, sums }: Assessment,
  summary: string | undefined,
): Promise<Finding> {
  const { idempotent, attempts, timeoutMs } = tool;
  return {
    ruling,
    policyHash,
    facts: question.facts,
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
  if (await isSubjectTaken(db, call))
    return { kind: 'subject', because: 'another call on the same subject has to end first' };
  return undefined;
}
