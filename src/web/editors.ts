import { Refusal } from '../contract/errors.ts';
import type { Json, JsonObject } from '../contract/json.ts';
import { type Call, isPending } from '../core/call.ts';
import { valueText } from '../core/card.ts';
import { visible } from '../core/visible.ts';

/** An input for one argument that the rule lets approvers change. */
export interface Editor {
  field: string;
  freedom: 'any' | 'decrease';
  /** A string that an input would alter or hide part of is edited as JSON. */
  format: 'text' | 'number' | 'json';
  text: string;
}

export function editorsOf(call: Call): Editor[] {
  const editable = Object.entries(isPending(call) ? call.review.editable : {}).filter(
    ([field, freedom]) => freedom === 'any' || typeof call.args[field] === 'number',
  );
  return editable.map(([field, freedom]) => {
    const value = call.args[field];
    if (typeof value === 'number') return { field, freedom, format: 'number', text: String(value) };
    if (typeof value === 'string' && valueText(value) === value)
      return { field, freedom, format: 'text', text: value };
    return { field, freedom, format: 'json', text: value === undefined ? '' : visibleJson(value) };
  });
}

/** What was typed into a call's editors, as arguments. */
export function parseEdits(call: Call, typed: ReadonlyMap<string, string>): JsonObject {
  const formats = new Map(editorsOf(call).map(({ field, format }) => [field, format]));
  // A field that has no editor is passed on, for the gate to refuse.
  return Object.fromEntries(
    [...typed].map(([field, text]) => [field, parse(field, text, formats.get(field))]),
  );
}

function parse(field: string, text: string, format: Editor['format'] = 'text'): Json {
  if (format === 'text') return text;
  if (format === 'number') {
    if (/^-?\d+(\.\d+)?$/.test(text.trim())) return Number(text);
    throw new Refusal(
      'invalid_args',
      `"${field}" must be a number in plain digits, with no commas or units.`,
    );
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal('invalid_args', `"${field}" must be JSON. Text goes in double quotes.`);
  }
}

/** JSON that parses back to the same value, with hidden characters as escapes. */
function visibleJson(value: Json): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (character) =>
    visible(character) === character ? character : character.split('').map(escaped).join(''),
  );
}
