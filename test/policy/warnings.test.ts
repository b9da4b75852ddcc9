import { expect, test } from 'vitest';
import { fileTools } from '../../src/index.ts';
import { compilePolicy } from '../../src/policy/compile.ts';
import { matrixOf } from '../../src/policy/matrix.ts';
import { warningsOf } from '../../src/policy/warnings.ts';
import { policyWith, shop } from '../support/shop.ts';

const REVIEW = 'then: review, stages: [{ from: support }]';

function codes(rules: string[], refund = {}) {
  const { toolbox } = shop(refund);
  return warningsOf(compilePolicy({ text: policyWith(rules) }, toolbox), toolbox).map(({ code }) => code);
}

test.each([
  [[], ['no_rule']],
  [['when: args.amount < 5, then: allow', REVIEW], []],
  [['when: args.note == "", then: allow'], ['optional_field']],
  [['when: has(args.note) && args.note == "", then: allow'], []],
  [['when: args.currency == "USD", then: allow'], []],
  [['then: allow'], ['unconditional_irreversible']],
  [['when: true, then: allow'], ['unconditional_irreversible']],
  [[REVIEW, 'when: args.amount < 5, then: allow'], ['unreachable_rule']],
  [['when: args.amount < 5, then: allow', 'when: args.amount < 5, then: deny'], ['unreachable_rule']],
  [['then: review, stages: [{ from: support, need: 3 }, { from: both }]'], ['no_quorum']],
])('the rules %j are warned of as %j', (rules, expected) => {
  expect(codes(rules)).toEqual(expected);
});

test('a thin description is warned of', () => {
  expect(codes([REVIEW], { description: 'Refunds.' })).toEqual(['thin_description']);
});

test("the file tools' own descriptions are not", () => {
  const tools = new Map(fileTools({ root: '.' }).map((tool) => [tool.name, tool]));
  const text = 'agents: { bot: { tools: ["*"] } }\nrules: [{ tool: "*", then: allow }]';
  expect(warningsOf(compilePolicy({ text }, tools), tools)).toEqual([]);
});

test("the matrix shows each tool's controls", () => {
  const { toolbox } = shop({ confinement: 'no network' });
  const text = policyWith(
    [
      'when: totals.day < 5, then: allow',
      'then: review, stages: [{ from: support }, { from: finance, need: 2 }]',
    ],
    'totals: { day: { tool: issue_refund, sum: 1, window: 1d } }',
  );
  expect(matrixOf(compilePolicy({ text }, toolbox), toolbox)[1]).toEqual({
    tool: 'issue_refund',
    effect: 'irreversible',
    agents: ['bot'],
    outcomes: ['allow', 'review'],
    limits: ['day/1d'],
    review: ['1 of support, then 2 of finance'],
    sandbox: 'no network',
  });
});
