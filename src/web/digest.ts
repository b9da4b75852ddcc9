import { createHash } from 'node:crypto';

/** A short mark by which to tell whether something is still what a page showed. It proves nothing. */
export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
}
