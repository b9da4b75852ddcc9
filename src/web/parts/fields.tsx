import { diffLines } from 'diff';
import type { VNode } from 'preact';
import type { Field, RevisionNote } from '../../core/card.ts';
import { Icon } from './icon.tsx';
import { Escaped } from './marks.tsx';

const INLINE_CHARACTERS = 60;
const MOST_EDITED_LINES = 500;

const isLong = (text: string): boolean => text.length > INLINE_CHARACTERS || text.includes('\n');

/** Every value in full: nothing is cut, folded or left to scroll out of sight. */
export function Fields({ fields, diffs }: { fields: Field[]; diffs?: boolean }): VNode {
  if (fields.length === 0) return <p class="padded muted">None.</p>;
  return (
    <dl class="fields">
      {fields.map(({ name, text, type }) => {
        const diff = diffs && name === 'diff' && type === 'string';
        return (
          <div class={diff || isLong(text) ? 'long' : undefined}>
            <dt>
              <Escaped text={name} />
            </dt>
            <dd>{diff ? <Diff lines={linesOf(text)} /> : <Escaped text={text} />}</dd>
          </div>
        );
      })}
    </dl>
  );
}

/** A card quotes a string that ends in a line break, as a diff does. Its lines are wanted here. */
function linesOf(text: string): string[] {
  const quoted = /^"(.*)"$/.exec(text)?.[1];
  const plain = quoted?.replace(
    /\\(["\\nt])/g,
    (_, letter: string) => ({ n: '\n', t: '\t' })[letter] ?? letter,
  );
  return (plain ?? text).replace(/\n$/, '').split('\n');
}

function Diff({ lines }: { lines: string[] }): VNode {
  // Only above the first hunk is "---" a file's name. Below, it is a removed line that began with "--".
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const kindOf = (line: string, index: number): string | undefined =>
    index < firstHunk ? 'heading' : { '+': 'added', '-': 'removed', '@': 'hunk' }[line.charAt(0)];
  return (
    <div class="diff">
      {lines.map((line, index) => (
        <div class={kindOf(line, index)}>
          <Escaped text={line} />
        </div>
      ))}
    </div>
  );
}

export function Changes({ changes }: Pick<RevisionNote, 'changes'>): VNode {
  return (
    <dl class="fields changes">
      {changes.map(({ field, before, after }) => {
        const lines = `${before}${after}`.includes('\n') && changedLines(before, after);
        return (
          <div class={lines || isLong(before + after) ? 'long' : undefined}>
            <dt>
              <Escaped text={field} />
            </dt>
            <dd>
              {lines ? (
                <Diff lines={lines} />
              ) : (
                <>
                  <del>
                    <Escaped text={before} />
                  </del>
                  <Icon name="arrow" />
                  <span class="unseen"> became </span>
                  <ins>
                    <Escaped text={after} />
                  </ins>
                </>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** Undefined where the two are too far apart to compare quickly. */
function changedLines(before: string, after: string): string[] | undefined {
  return diffLines(`${before}\n`, `${after}\n`, { maxEditLength: MOST_EDITED_LINES })?.flatMap(
    ({ value, added, removed }) =>
      value
        .slice(0, -1)
        .split('\n')
        .map((line) => `${added ? '+' : removed ? '-' : ' '} ${line}`),
  );
}
