import { isObject, type Json } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import { MASK, maskSecrets } from './secrets.ts';
import type { Tool } from './tool.ts';

const ERROR_CHARACTERS = 2000;

export interface CleanResult {
  result: Json;
  resultTruncated?: boolean;
}

/** Replaces each secret wherever it stands in a value's text. */
export function scrub<T extends Json>(value: T, secrets: readonly string[]): T {
  if (secrets.length === 0) return value;
  if (typeof value === 'string') {
    return secrets.reduce<string>(
      (text, secret) => (secret ? text.replaceAll(secret, MASK) : text),
      value,
    ) as T;
  }
  if (Array.isArray(value)) return value.map((item) => scrub(item, secrets)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [scrub(key, secrets), scrub(field, secrets)]),
  ) as T;
}

/** What an action returned, made fit to store and to show to a model. Never rejects: the action did happen. */
export async function cleanResult(
  tool: Tool | undefined,
  raw: unknown,
  secrets: readonly string[],
): Promise<CleanResult> {
  let result: Json;
  try {
    result = JSON.parse(JSON.stringify(tool?.output ? tool.output.schema.parse(raw) : raw) ?? 'null');
    result = scrub(tool?.output ? maskSecrets(result, tool.output.jsonSchema).masked : result, secrets);
  } catch {
    return {
      result: 'The result could not be kept: it is not JSON that fits the tool.',
      resultTruncated: true,
    };
  }
  const bytes = Buffer.from(JSON.stringify(result));
  if (bytes.length <= LIMITS.resultBytes) return { result };
  return { result: bytes.toString('utf8', 0, LIMITS.resultBytes / 2), resultTruncated: true };
}

/** What an action threw, as one safe text. Never rejects. */
export async function cleanError(error: unknown, secrets: readonly string[]): Promise<string> {
  return scrub(error instanceof Error ? error.message : String(error), secrets).slice(0, ERROR_CHARACTERS);
}
