import { type CallIn, isApproved, isRunning, type Running } from '../core/call.ts';
import type { Change } from '../core/change.ts';
import { advance, nextStep, type Step } from '../core/clock.ts';
import { readCall } from '../store/calls.ts';
import { queuedDeliveryIds } from '../store/deliveries.ts';
import { observe, runAttempt } from './attempt.ts';
import { checkAgain } from './clear.ts';
import { withCall } from './commit.ts';
import type { Gate } from './gate.ts';
import { checkRetry } from './retry.ts';

/** All that a workflow is ever told about its call. */
export type Plan = Step & { deliveryIds: string[] };

/** Lets time take its effect on a call, and says what is to be done next. */
export async function plan(gate: Gate, callId: string): Promise<Plan> {
  const { db } = gate.store;
  const seen = await readCall(db, callId);
  // A workflow can outlive its call where an older backup has been restored.
  if (!seen) return { next: 'finish', deliveryIds: [] };

  const { now } = await gate.store.moment(db);
  const step =
    advance(seen, gate.rulebook.latest.roster, now).call === seen
      ? nextStep(seen, now)
      : await withCall(gate, callId, {}, async (tx, call) =>
          nextStep((await tx.apply(call, { type: 'advance' })).call, tx.now),
        );
  return { ...step, deliveryIds: await queuedDeliveryIds(db, callId) };
}

/** Claims the next attempt, if the call is due one, and runs it. Harmless to repeat, or to race. */
export async function execute(gate: Gate, callId: string): Promise<void> {
  const seen = await readCall(gate.store.db, callId);
  if (seen?.runBy !== 'holdpoint') return;
  const claimed = await (isApproved(seen) ? checkAgain(gate, seen) : checkRetry(gate, seen));
  if (wonAttempt(claimed)) await runAttempt(gate, claimed.call);
}

export async function look(gate: Gate, callId: string): Promise<void> {
  const call = await readCall(gate.store.db, callId);
  if (call && isRunning(call) && call.state.phase.name === 'observing') await observe(gate, call);
}

/** Finding a call running is not enough: only the transaction that began the attempt may run it. */
export function wonAttempt(change: Change): change is Change & { call: CallIn<Running> } {
  return change.events.some(({ type }) => type === 'attempt.started');
}
