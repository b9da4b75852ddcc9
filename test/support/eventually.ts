import { setTimeout as sleep } from 'node:timers/promises';

/** Looks until the answer is truthy and nothing is thrown, and returns that answer. */
export async function eventually<T>(look: () => T | Promise<T>, timeoutMs = 60_000): Promise<NonNullable<T>> {
  for (const giveUpAt = Date.now() + timeoutMs; ; await sleep(50)) {
    let cause: unknown;
    try {
      const answer = await look();
      if (answer) return answer;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > giveUpAt)
      throw new Error(`It did not come true within ${timeoutMs} ms: ${look}`, { cause });
  }
}
