import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../contract/errors.ts';

const PATIENCE_MS = 2000;

/** Each rejects if its part is not ready. Only a `Refusal`'s message is shown, since `/readyz` takes no key. */
export type Probes = Record<string, () => Promise<unknown>>;

export interface Readiness {
  ready: boolean;
  /** `ok`, or what is wrong. */
  checks: Record<string, string>;
}

export async function readiness(probes: Probes): Promise<Readiness> {
  const answers = await Promise.all(
    Object.entries(probes).map(async ([name, probe]) => {
      const answer = probe().then(
        () => 'ok',
        (error) => (error instanceof Refusal ? error.message : 'It cannot be reached.'),
      );
      return [
        name,
        await Promise.race([answer, sleep(PATIENCE_MS, 'It does not answer.', { ref: false })]),
      ] as const;
    }),
  );
  return { ready: answers.every(([, answer]) => answer === 'ok'), checks: Object.fromEntries(answers) };
}
