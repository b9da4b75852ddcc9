import { type JsonObject, sameJson } from '../contract/json.ts';
import type { Difference, Facts } from './call.ts';

/** The fields that differ between two objects, named under `prefix`. */
export function differences(prefix: string, before: JsonObject = {}, after: JsonObject = {}): Difference[] {
  return changedKeys(before, after).map((key) => ({
    field: `${prefix}.${key}`,
    before: before[key],
    after: after[key],
  }));
}

/** A secret fact that has changed reads as it did before, so it is said in words. */
export function factDifferences(before: Facts, after: Facts): Difference[] {
  return changedFacts(before, after).map((name) => {
    const [was, is] = [before.facts?.[name], after.facts?.[name]];
    return { field: `facts.${name}`, before: was, after: sameJson(was, is) ? '[another secret]' : is };
  });
}

/** Whether people would have to be asked again. Without `watch`, every fact is watched. */
export function haveFactsMoved(before: Facts, after: Facts, watch?: readonly string[]): boolean {
  return changedFacts(before, after).some((name) => watch?.includes(name) ?? true);
}

function changedFacts(before: Facts, after: Facts): string[] {
  return changedKeys(comparable(before), comparable(after));
}

function changedKeys(before: JsonObject, after: JsonObject): string[] {
  return Object.keys({ ...before, ...after }).filter((key) => !sameJson(before[key], after[key]));
}

function comparable({ facts, secretFacts }: Facts): JsonObject {
  return { ...facts, ...secretFacts?.fingerprints };
}
