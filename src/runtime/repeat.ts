import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';

/** Runs a chore over and over, never two at once, and logs only the first of a run of failures. Returns its stop. */
export function repeat(
  name: string,
  pauseMs: number,
  log: Logger,
  chore: () => Promise<unknown>,
): () => Promise<void> {
  const stop = new AbortController();
  const loop = (async (): Promise<void> => {
    for (let failing = false; !stop.signal.aborted; ) {
      try {
        await chore();
        failing = false;
      } catch (error) {
        if (!failing) log.error({ err: error }, `${name} failed`);
        failing = true;
      }
      await sleep(pauseMs, undefined, { signal: stop.signal }).catch(() => {});
    }
  })();
  return () => {
    stop.abort();
    return loop;
  };
}
