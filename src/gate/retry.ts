import { type Call, isRunning } from '../core/call.ts';
import type { Change } from '../core/change.ts';
import type { Policy } from '../policy/policy.ts';
import type { FactsAnswer } from '../tools/facts.ts';
import { pauseOrHold } from './clear.ts';
import { withCall } from './commit.ts';
import { factsFor, loaded } from './facts.ts';
import type { Gate } from './gate.ts';
import { judgeStored, storedQuestion } from './judge.ts';
import { argumentsOf } from './proposal.ts';
import { toolChange } from './tool-changes.ts';

/** The check before another attempt, which it claims unless something now stands in the way. */
export async function checkRetry(gate: Gate, seen: Call): Promise<Change> {
  const changed = await toolChange(gate, seen);
  return gate.rulebook.under(async (policy) => {
    const fresh = changed ? undefined : await factsForHolds(gate, policy, seen);
    return withCall(gate, seen.id, { policy }, async (tx, call) => {
      if (!isRunning(call)) return tx.apply(call, { type: 'advance' });
      // Rules are asked about the call as it started, since its own attempt may have changed the facts.
      const { ruling, sums } = await judgeStored(gate, { ...tx, now: call.state.startedAt }, call);
      const withdrawn = policy.hash !== call.policyHash && ruling.kind === 'deny' ? ruling : undefined;
      const stored = storedQuestion(gate, call);
      const question = { ...stored, facts: (fresh && loaded(fresh).real) ?? stored.facts };
      const held =
        fresh?.kind === 'unavailable' || (await pauseOrHold(tx, call, question, sums)) !== undefined;
      return tx.apply(call, { type: 'retry', denial: changed ?? withdrawn, held });
    });
  });
}

async function factsForHolds(gate: Gate, { holds }: Policy, call: Call): Promise<FactsAnswer | undefined> {
  const tool = gate.tools.get(call.tool);
  const needed = holds.some(
    ({ tools, when }) => tools.has(call.tool) && when.reads.some((path) => path.startsWith('facts')),
  );
  return tool && needed ? factsFor(gate, tool, call, argumentsOf(gate, call)) : undefined;
}
