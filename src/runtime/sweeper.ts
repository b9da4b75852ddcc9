import { SECOND } from '../contract/duration.ts';
import type { Gate } from '../gate/gate.ts';
import { resumeSweeping, sweep } from '../gate/sweep.ts';
import { repeat } from './repeat.ts';
import type { Waker } from './temporal/waker.ts';

/** Returns its stop. */
export function startSweeper(gate: Gate, waker: Pick<Waker, 'ping'>): () => Promise<void> {
  let interrupted = true;
  return repeat('sweeping', SECOND, gate.log, async () => {
    try {
      // Sweeping while Temporal is away would only put the calls off.
      await waker.ping();
      if (interrupted) await resumeSweeping(gate);
      await sweep(gate);
      interrupted = false;
    } catch (error) {
      interrupted = true;
      throw error;
    }
  });
}
