import { isObject, type Json, type JsonObject } from '../../contract/json.ts';
import { alternatives, descend } from '../../tools/schema.ts';

/** A JSON Schema, as far as CEL's types can follow it. */
export type Shape =
  | 'int'
  | 'double'
  | 'string'
  | 'bool'
  | 'dyn'
  | { list: Shape }
  | { map: Shape }
  | { fields: Map<string, Shape> };

const SCALARS: Record<string, Shape> = {
  integer: 'int',
  number: 'double',
  string: 'string',
  boolean: 'bool',
};

/** The shape of whatever fits any one of these schemas. With `nullable`, what may be null is `dyn`. */
export function shapeOf(root: JsonObject, { nullable }: { nullable: boolean }): Shape {
  function visit(schemas: JsonObject[], above: JsonObject[]): Shape {
    const typed = schemas.filter(({ type }) => type !== undefined && (nullable || type !== 'null'));
    if (typed.length === 0 || typed.some((schema) => above.includes(schema))) return 'dyn';
    return merge(typed.map((schema) => one(schema, [...above, schema])));
  }

  function one(schema: JsonObject, above: JsonObject[]): Shape {
    const child = (step: string | number): Shape => visit(descend([schema], step, root), above);
    if (schema.type === 'array') return { list: schema.prefixItems ? 'dyn' : child(0) };
    if (schema.type !== 'object') return SCALARS[String(schema.type)] ?? 'dyn';
    const names = Object.keys(schema.properties ?? {});
    if (schema.additionalProperties !== false) return { map: names.length ? 'dyn' : child('') };
    return { fields: new Map(names.map((name) => [name, child(name)])) };
  }

  return visit(alternatives(root, root), []);
}

/** A shape that covers all of these. Objects bring all of their fields. */
export function merge(shapes: Shape[]): Shape {
  const [first = 'dyn'] = shapes;
  if (shapes.every((shape) => shape === first)) return first;
  if (shapes.every((shape) => shape === 'int' || shape === 'double')) return 'double';
  const objects = shapes.flatMap((shape) =>
    typeof shape === 'object' && 'fields' in shape ? [shape.fields] : [],
  );
  if (objects.length < shapes.length) return 'dyn';
  const names = new Set(objects.flatMap((fields) => [...fields.keys()]));
  return {
    fields: new Map(
      [...names].map((name) => [name, merge(objects.flatMap((fields) => fields.get(name) ?? []))]),
    ),
  };
}

export function fieldsOf(shape: Shape | undefined): Map<string, Shape> | undefined {
  return typeof shape === 'object' && 'fields' in shape ? shape.fields : undefined;
}

/** JSON as CEL wants it: integers as BigInt, and objects as Maps, in which no key means anything special. */
export function celValue(value: Json, shape: Shape = 'dyn'): unknown {
  if (typeof value === 'number')
    return shape !== 'double' && Number.isSafeInteger(value) ? BigInt(value) : value;
  const inner = typeof shape === 'object' ? shape : {};
  if (Array.isArray(value))
    return value.map((item) => celValue(item, 'list' in inner ? (inner.list as Shape) : 'dyn'));
  if (!isObject(value)) return value;
  const others = 'map' in inner ? (inner.map as Shape) : 'dyn';
  return new Map(
    Object.entries(value).map(([key, field]) => [key, celValue(field, fieldsOf(shape)?.get(key) ?? others)]),
  );
}
