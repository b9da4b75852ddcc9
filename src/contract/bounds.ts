import { Refusal } from './errors.ts';
import { type Json, pathText } from './json.ts';
import { LIMITS } from './limits.ts';

/** Refuses, by name, a value that is too deep, too large, or holds a number that JSON has already rounded. */
export function checkBounds(name: string, value: Json | undefined, mostBytes: number): void {
  if (value === undefined) return;
  checkPart(value, [name]);
  const bytes = new TextEncoder().encode(JSON.stringify(value)).length;
  if (bytes > mostBytes) {
    throw new Refusal(
      'too_large',
      `${name} is ${bytes} bytes as JSON, and the limit is ${mostBytes / 1024} KiB.`,
    );
  }
}

function checkPart(part: Json, path: (string | number)[]): void {
  if (typeof part === 'number' && !(Math.abs(part) <= Number.MAX_SAFE_INTEGER)) {
    throw new Refusal(
      'unsafe_integer',
      `${pathText(path)} is past 2^53 and has lost digits. Send it as a string.`,
    );
  }
  if (typeof part !== 'object' || part === null) return;
  if (path.length > LIMITS.depth) {
    throw new Refusal('too_deep', `${path[0]} is nested more than ${LIMITS.depth} levels deep.`);
  }
  for (const [step, child] of Array.isArray(part) ? part.entries() : Object.entries(part)) {
    path.push(step);
    checkPart(child, path);
    path.pop();
  }
}
