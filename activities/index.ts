import type { Senders } from '../src/channels/sender.ts';
import type { Gate } from '../src/gate/gate.ts';
import { execute, look, type Plan, plan } from '../src/gate/progress.ts';
import { createDeliver } from './deliver.ts';
import { guarded, heartbeating } from './guard.ts';

/** They take ids and return ids and times, so that Temporal's history holds nothing worth reading. */
export interface Activities {
  check(callId: string): Promise<Plan>;
  deliver(callId: string, deliveryId: string): Promise<void>;
  checkAgainRunAndRecord(callId: string): Promise<void>;
  observeAndRecord(callId: string): Promise<void>;
}

export function createActivities(gate: Gate, senders: Senders): Activities {
  const { log } = gate;
  const deliver = createDeliver(senders);
  // A workflow checks its call again after each step, so it need not be woken by its own changes.
  const gateOf = (own: string): Gate => ({ ...gate, wake: (callId) => callId === own || gate.wake(callId) });

  return {
    check: (callId) => guarded(log, callId, () => plan(gateOf(callId), callId)),
    deliver: (callId, id) => guarded(log, callId, () => heartbeating(deliver(gate, callId, id))),
    checkAgainRunAndRecord: (callId) =>
      guarded(log, callId, () => heartbeating(execute(gateOf(callId), callId))),
    observeAndRecord: (callId) => guarded(log, callId, () => heartbeating(look(gateOf(callId), callId))),
  };
}
