import { durationSchema, milliseconds } from '../../contract/duration.ts';
import { type FirstAnswer, replay } from '../../gate/replay.ts';
import { print, printJson, printTable } from '../output.ts';
import { asOperator } from '../reach.ts';
import { namedPolicy, type PolicyOptions } from './load.ts';

export async function replayCalls(options: PolicyOptions & { since: string }): Promise<void> {
  const since = durationSchema.safeParse(options.since).success
    ? Date.now() - milliseconds(options.since)
    : Date.parse(options.since);
  if (Number.isNaN(since))
    throw new Error('--since: expected a date such as 2026-03-01, or a duration such as 30d.');
  const report = await asOperator(options.dir, async (gate) =>
    replay(gate, await namedPolicy(options, gate.tools), since),
  );
  if (options.json) return printJson(report);

  const { replayed, skipped, differences } = report;
  const rows = differences.map(({ id, tool, summary, was, would }) => [
    id,
    summary ?? tool,
    inWords(was),
    inWords(would),
  ]);
  if (rows.length) printTable(['CALL', 'WHAT', 'WAS', 'WOULD BE'], rows);
  print(
    `${rows.length} of ${replayed} calls would have been decided differently.${skipped ? ` ${skipped} more have no arguments or facts to replay.` : ''}`,
  );
}

function inWords({ outcome, rule, stages }: FirstAnswer): string {
  return `${outcome}${stages ? ` by ${stages}` : ''} (${rule ?? 'no rule'})`;
}
