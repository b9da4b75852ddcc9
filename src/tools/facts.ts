import { checkBounds } from '../contract/bounds.ts';
import { SECOND } from '../contract/duration.ts';
import { type JsonObject, pathText } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import { cleanError } from './clean.ts';
import { invoke, type Scope } from './invoke.ts';
import { DISTINCTIVE_LENGTH, scrub } from './scrub.ts';
import { maskSecrets } from './secrets.ts';
import { ToolError } from './signals.ts';
import type { Tool } from './tool.ts';

/** An agent's request is waiting for the answer, however long the action itself may take. */
const LONGEST_LOAD_MS = 30 * SECOND;

export type FactsAnswer =
  | { kind: 'loaded'; facts?: JsonObject }
  /** The operator's systems say that the call makes no sense. */
  | { kind: 'refused'; why: string }
  | { kind: 'unavailable'; why: string };

export async function loadFacts(
  tool: Tool,
  args: JsonObject,
  scope: Omit<Scope, 'timeoutMs'>,
): Promise<FactsAnswer> {
  const { facts: source } = tool;
  if (!source) return { kind: 'loaded' };
  const timeoutMs = Math.min(tool.timeoutMs, LONGEST_LOAD_MS);
  const invoked = await invoke({ ...scope, timeoutMs }, async (context) => {
    const parsed = source.schema.safeParse(await source.load(structuredClone(args), context));
    if (!parsed.success) {
      const faults = parsed.error.issues.map(
        ({ path, message }) => `${pathText(['facts', ...path])}: ${message}`,
      );
      throw new Error(faults.join('; '));
    }
    const facts: JsonObject = JSON.parse(JSON.stringify(parsed.data));
    checkBounds('facts', facts, LIMITS.factsBytes);
    return facts;
  });

  if (invoked.kind === 'returned') {
    const { masked } = maskSecrets(invoked.value as JsonObject, source.jsonSchema);
    // The agent picks its own secrets, and must not be able to blot out a short fact by picking that.
    return {
      kind: 'loaded',
      facts: scrub(
        masked,
        scope.secrets.filter(({ length }) => length >= DISTINCTIVE_LENGTH),
      ),
    };
  }
  const certain = invoked.error instanceof ToolError && !invoked.error.retry;
  return { kind: certain ? 'refused' : 'unavailable', why: await cleanError(invoked.error, scope.secrets) };
}
