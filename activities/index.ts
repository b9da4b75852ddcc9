import type { Gate } from '../src/gate/gate.ts';
import { execute, look, type Plan, plan } from '../src/gate/progress.ts';
import { type ChannelSettings, openChannels } from './channels.ts';
import { createDeliver } from './deliver.ts';
import { guarded, heartbeating } from './guard.ts';

/** They take ids and return ids and times, so that Temporal's history holds nothing worth reading. */
export interface Activities {
  check(callId: string): Promise<Plan>;
  deliver(callId: string, deliveryId: string): Promise<void>;
  checkAgainRunAndRecord(callId: string): Promise<void>;
  observeAndRecord(callId: string): Promise<void>;
}

export function createActivities(outer: Gate, settings: ChannelSettings): { activities: Activities; close(): Promise<void> } {
  const channels = openChannels(settings, outer.log);
  // A workflow checks its call again after each step, so it need not be woken by its own changes.
  const gateOf = (own: string): Gate => ({ ...outer, wake: (callId) => callId === own || outer.wake(callId) });
  const deliver = createDeliver(channels.senders);

  return {
    activities: {
      check: (callId) => guarded(outer.log, callId, () => plan(gateOf(callId), callId)),
      deliver: (callId, id) => guarded(outer.log, callId, () => heartbeating(deliver(outer, callId, id))),
      checkAgainRunAndRecord: (callId) => guarded(outer.log, callId, () => heartbeating(execute(gateOf(callId), callId))),
      observeAndRecord: (callId) => guarded(outer.log, callId, () => heartbeating(look(gateOf(callId), callId))),
    },
    close: channels.close,
  };
}
