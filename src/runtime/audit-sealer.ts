import { setImmediate as breathe } from 'node:timers/promises';
import { HOUR, SECOND } from '../contract/duration.ts';
import type { Gate } from '../gate/gate.ts';
import { currentCheckpoint, sealBatch } from '../gate/seal.ts';
import { repeat } from './repeat.ts';

/** Chains new events in the background, and puts a checkpoint in the log each hour. Returns its stop. */
export function startSealer(gate: Gate): () => Promise<void> {
  let stopping = false;
  let loggedAt = 0;
  const stop = repeat('chaining the audit trail', SECOND, gate.log, async () => {
    // SQLite answers without leaving the event loop, so a backlog would keep requests waiting.
    while (!stopping && (await sealBatch(gate))) await breathe();
    if (Date.now() - loggedAt < HOUR) return;
    gate.log.info({ checkpoint: await currentCheckpoint(gate) }, 'audit checkpoint');
    loggedAt = Date.now();
  });
  return () => {
    stopping = true;
    return stop();
  };
}
