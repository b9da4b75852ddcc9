import { isObject, type Json } from '../contract/json.ts';
import { MASK } from './secrets.ts';

export type Span = readonly [start: number, end: number];

/** Rewrites every string in a value, keys included, in the order in which JSON would print them. */
export function mapTexts<T extends Json>(value: T, rewrite: (text: string, isKey: boolean) => string): T {
  if (typeof value === 'string') return rewrite(value, false) as T;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, rewrite)) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [rewrite(key, true), mapTexts(field, rewrite)]),
  ) as T;
}

/**
 * Masks the spans that `find` reports. It is given all of the value's strings as one text of
 * `key=value` lines, so a value of many small strings costs no more to search than one long string.
 */
export function maskSpans<T extends Json>(value: T, find: (text: string) => Span[]): T {
  let whole = '';
  mapTexts(value, (text, isKey) => {
    whole += text + (isKey ? '=' : '\n');
    return text;
  });
  const spans = find(whole);
  if (spans.length === 0) return value;

  const hidden = new Uint8Array(whole.length);
  for (const [start, end] of spans) hidden.fill(1, start, end);
  let offset = 0;
  return mapTexts(value, (text) => {
    const marks = hidden.subarray(offset, offset + text.length);
    offset += text.length + 1;
    return maskMarked(text, marks);
  });
}

function maskMarked(text: string, marks: Uint8Array): string {
  let masked = '';
  let from = 0;
  for (let start = marks.indexOf(1); start >= 0; start = marks.indexOf(1, from)) {
    masked += text.slice(from, start) + MASK;
    const end = marks.indexOf(0, start);
    from = end < 0 ? text.length : end;
  }
  return masked + text.slice(from);
}
