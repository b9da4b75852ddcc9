import { createHash } from 'node:crypto';

export interface Dice {
  /** From 0 up to, but not including, 1. */
  next(): number;
  between(least: number, most: number): number;
  pick<T>(items: readonly T[]): T;
}

/** The same names give the same throws, however the processes happen to interleave. */
export function dice(...names: (string | number)[]): Dice {
  let throws = 0;
  const next = () => createHash('sha256').update(`${names}:${throws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least: number, most: number) => least + Math.floor(next() * (most - least + 1));
  return { next, between, pick: (items) => items[between(0, items.length - 1)] as never };
}
