import { z } from 'zod';
import { isObject, type Json, type JsonObject } from '../contract/json.ts';

/**
 * The JSON Schema of what a zod schema accepts, with every object closed unless it was opened on
 * purpose. Throws for a transform, since people must be shown the very value that runs.
 */
export function acceptedBy(schema: z.ZodType): JsonObject {
  producedBy(schema);
  return z.toJSONSchema(schema, {
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.type === 'object') jsonSchema.additionalProperties ??= false;
    },
  }) as JsonObject;
}

export function producedBy(schema: z.ZodType): JsonObject {
  return z.toJSONSchema(schema, { io: 'output' }) as JsonObject;
}

/** A schema and all that it stands for through references, unions and intersections. */
export function alternatives(schema: unknown, root: JsonObject, seen = new Set<JsonObject>()): JsonObject[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const parts = [referent(schema, root), schema.anyOf, schema.oneOf, schema.allOf].flat();
  return [schema, ...parts.flatMap((part) => alternatives(part, root, seen))];
}

/** The schemas that may describe one field or item of a value that `schemas` describe. */
export function descend(schemas: JsonObject[], step: string | number, root: JsonObject): JsonObject[] {
  const seen = new Set<JsonObject>();
  return schemas.flatMap((schema) => {
    const child =
      typeof step === 'number'
        ? ((Array.isArray(schema.prefixItems) ? schema.prefixItems[step] : undefined) ?? schema.items)
        : (own(schema.properties, step) ?? schema.additionalProperties);
    return alternatives(child, root, seen);
  });
}

/** All the values that a field can have, if they can be listed. */
export function choicesFor(schema: JsonObject, field: string): Json[] | undefined {
  const [only, ...others] = descend(alternatives(schema, schema), field, schema);
  if (others.length) return undefined;
  return only?.type === 'boolean' ? [true, false] : Array.isArray(only?.enum) ? only.enum : undefined;
}

function referent(schema: JsonObject, root: JsonObject): unknown {
  if (typeof schema.$ref !== 'string') return undefined;
  const steps = schema.$ref.split('/').slice(1);
  return steps.reduce<unknown>(
    (node, step) => own(node, step.replaceAll('~1', '/').replaceAll('~0', '~')),
    root,
  );
}

function own(node: unknown, key: string): unknown {
  return isObject(node) && Object.hasOwn(node, key) ? node[key] : undefined;
}
