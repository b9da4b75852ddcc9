import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../contract/duration.ts';
import type { Gate } from './gate.ts';

const AT_MOST_EVERY_MS = SECOND;
/** Word of a change is best effort, so a watcher also looks when it has heard nothing. */
const AT_LEAST_EVERY_MS = 15 * SECOND;

/** Yields at once, and then whenever it is worth looking again at one call, or at any. It reveals nothing. */
export async function* changes({ store }: Gate, signal: AbortSignal, callId?: string): AsyncGenerator<void> {
  let heard = new AbortController();
  const stopListening = store.listen((changed) => {
    if (changed === (callId ?? changed)) heard.abort();
  });
  signal.addEventListener('abort', () => heard.abort(), { once: true });
  try {
    while (!signal.aborted) {
      heard = new AbortController();
      yield;
      await pause(AT_MOST_EVERY_MS, signal);
      await pause(AT_LEAST_EVERY_MS - AT_MOST_EVERY_MS, heard.signal);
    }
  } finally {
    stopListening();
  }
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}
