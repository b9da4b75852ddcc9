import { parseArgs } from 'node:util';
import { NO_FENCE } from './build.ts';
import { isClean, runChaos } from './run.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    calls: { type: 'string', default: '2000' },
    faults: { type: 'string', default: '102' },
    'without-fence': { type: 'boolean', default: false },
  },
});

function whole(name: 'seed' | 'calls' | 'faults'): number {
  if (/^[1-9]\d*$/.test(values[name])) return Number(values[name]);
  throw new Error(`--${name} must be a whole number above 0.`);
}

const report = await runChaos({
  seed: whole('seed'),
  calls: whole('calls'),
  faults: whole('faults'),
  longFreezes: true,
  patches: values['without-fence'] ? NO_FENCE : undefined,
  progress: console.error,
});

const { struck, counts, endings, unknownButPaid, findings, surprises, kept } = report;
const wrong = Object.entries({ ...findings, surprises });
console.table(Object.fromEntries(Object.entries(struck).sort()));
console.table(counts);
console.table({ ...endings, 'unknown, and in fact paid': unknownButPaid });
for (const [kind, cases] of wrong) for (const text of cases.slice(0, 10)) console.log(`${kind}: ${text}`);
console.log(wrong.map(([kind, cases]) => `${cases.length} ${kind}`).join(', '));
if (kept) console.log(`The logs and the audit trail are in ${kept}.`);
process.exitCode = isClean(report) ? 0 : 1;
