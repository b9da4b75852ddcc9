import type { Gate } from '../gate/gate.ts';

/** Returns its stop. */
export function startSealer(_gate: Gate): () => Promise<void> {
  return async () => {};
}
