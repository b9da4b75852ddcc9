import { describe, expect, test } from 'vitest';
import { defineTool, z } from '../../src/index.ts';
import { compilePolicy } from '../../src/policy/compile.ts';
import { shop } from '../support/shop.ts';

const login = defineTool({
  name: 'log_in',
  description: 'Logs in.',
  effect: 'write',
  input: z.object({ password: z.string().meta({ secret: true }).optional() }),
  run() {},
});
const tools = shop().toolbox.set('log_in', login);

const VALID = `people:
  lead1: { email: lead1@example.com, groups: [support] }
agents:
  bot: { tools: [issue_refund] }
totals:
  day: { tool: issue_refund, sum: args.amount, by: [facts.customer], window: 24h }
rules:
  - name: large
    tool: issue_refund
    when: args.amount > 100
    then: review
    editable: { amount: decrease }
    stages:
      - from: [support]
        need: 1
webhooks:
  - { url: "https://ops.example.com/hook", secretEnv: SECRET }
`;

const errorOf = (text: string, peopleText?: string) => {
  try {
    return compilePolicy({ text, peopleText }, tools) && 'no error';
  } catch (error) {
    return (error as Error).message;
  }
};

describe('a mistake in the policy is named by file, line and cause', () => {
  test.each([
    ['then: review', 'then: reveiw', 11, 'Did you mean "review"?'],
    ['need: 1', 'needs: 1', 15, 'unknown key. Did you mean "need"?'],
    ['need: 1', 'need: 0', 15, 'need'],
    ['rules:', 'rule:', 7, 'Did you mean "rules"?'],
    ['    tool: issue_refund', '    tool: refund', 9, 'matches no tool. Did you mean "issue_refund"?'],
    ['    tool: issue_refund', '    tool: "billing_*"', 9, 'matches no tool'],
    ['    tool: issue_refund', '    tool: *', 9, 'needs quotes'],
    ['    tool: issue_refund', '    tool: "*"', 10, 'for lookup_order, there is no args.amount'],
    ['tools: [issue_refund]', 'tools: [isue_refund]', 4, 'Did you mean "issue_refund"?'],
    ['from: [support]', 'from: [suport]', 14, 'neither a person nor a group. Did you mean "support"?'],
    ['from: [support]', 'from: []', 14, 'at least one'],
    ['from: [support]', 'from: [{ exp: facts.team }]', 14, 'Did you mean "expr"?'],
    ['from: [support]', 'from: [{ expr: args.amount }]', 14, 'has to give a name'],
    ['args.amount > 100', 'args.amont > 100', 10, 'Did you mean "amount"?'],
    ['args.amount > 100', 'has(args.notes)', 10, 'Did you mean "note"?'],
    ['args.amount > 100', 'arg.amount > 100', 10, 'Did you mean "args"?'],
    ['args.amount > 100', 'totals.days > 100', 10, 'Did you mean "day"?'],
    ['args.amount > 100', 'args.amount > "100"', 10, 'int > string'],
    ['args.amount > 100', 'args.amount * 0.5 > 1.0', 10, 'double()'],
    ['args.amount > 100', 'args.amount', 10, 'has to give true or false'],
    ['args.amount > 100', 'args.amount > 1 and args.amount < 5', 10, 'Write && for "and"'],
    ['args.amount > 100', 'args.orderId = "this or that"', 10, 'Write == for "="'],
    ['args.amount > 100', '!has(args.note)', 10, 'needs quotes'],
    ['args.amount > 100', 'args.amount >', 10, 'Unexpected'],
    ['args.amount > 100', 'agent in ["bott"]', 10, 'Did you mean "bot"?'],
    ['args.amount > 100', 'now.getHours("Europe/Berln") > 17', 10, 'Europe/Berln'],
    ['args.amount > 100', 'now > timestamp("2026-03-01T09:00:00.000")', 10, 'a timestamp must look like'],
    ['args.amount > 100', 'args.orderId.matches("(a")', 10, 'missing closing )'],
    ['args.amount > 100', 'args.orderId.matches(args.currency)', 10, 'written in the rule'],
    ['sum: args.amount', 'sum: args.orderId', 6, 'has to give a number'],
    ['sum: args.amount', 'sum: totals.day', 6, 'there is no totals.day'],
    ['window: 24h', 'window: 1 day', 6, 'expected a duration'],
    [', window: 24h', '', 6, 'window: is required'],
    ['{ amount: decrease }', '{ amounts: decrease }', 12, 'Did you mean "amount"?'],
    ['{ amount: decrease }', '{ orderId: decrease }', 12, 'only a number'],
    ['then: review', 'then: allow', 12, 'has no effect'],
    ['lead1@example.com', '"a@example.com, b@example.com"', 2, 'one email address'],
    ['groups: [support]', 'groups: [support, lead1]', 2, 'also a group'],
    ['agents:', '  lead2: { email: LEAD1@example.com }\nagents:', 3, 'already belongs to lead1'],
    ['agents:', '  lead1: { email: x@example.com }\nagents:', 3, 'unique'],
    ['secretEnv: SECRET', 'secretEnv: SECRET, agent: bot, links: true', 17, 'never carries review links'],
    ['https://ops', 'https://me:pw@ops', 17, 'no credentials'],
    ['then: review', 'then:\u00A0review', 11, 'no-break space'],
    ['    then: review', '\tthen: review', 11, 'Tabs'],
  ])('%s → %s', (right, wrong, line, cause) => {
    const [first] = errorOf(VALID.replace(right, wrong)).split('\n');
    expect(first).toMatch(new RegExp(`^holdpoint\\.yaml:${line}: `));
    expect(errorOf(VALID.replace(right, wrong))).toContain(cause);
  });

  test('a secret field cannot be made editable', () => {
    expect(
      errorOf(
        `${VALID.split('rules:')[0]}rules: [{ tool: log_in, then: review, editable: { password: any }, stages: [{ from: support }] }]`,
      ),
    ).toContain('never editable');
  });

  test('all of them are reported at once, in order', () => {
    const lines = errorOf(
      VALID.replace('[support]\n', '[nobody]\n').replace('[issue_refund]', '[nothing]'),
    ).split('\n');
    expect(lines.map((line) => line.split(':')[1])).toEqual(['4', '14']);
  });

  test("one in the people's file names that file", () => {
    expect(
      errorOf(`peopleFrom: staff.yaml\n${VALID}`, 'fin1: { email: fin1@example.com }\nfin2: { emial: x }'),
    ).toContain('staff.yaml:2: fin2.emial: unknown key. Did you mean "email"?');
  });
});

test('the policy that these mistakes start from is valid', () => {
  expect(errorOf(VALID)).toBe('no error');
});

test('a declared group may lose its last member, so that a directory sync still takes effect', () => {
  const text = VALID.replace('groups: [support]', 'groups: []');
  expect(errorOf(text)).toContain('neither a person nor a group');
  expect(errorOf(`groups: [support]\n${text}`)).toBe('no error');
});

test.each([
  ['a map', 'fin1: { email: " FIN1@Example.com " }'],
  ['a map under `people`', 'people:\n  fin1: { email: fin1@example.com }'],
  ['JSON', '{"fin1": {"email": "fin1@example.com"}}'],
])('people can come from another file, as %s', (_, peopleText) => {
  const { roster } = compilePolicy({ text: `peopleFrom: staff.yaml\n${VALID}`, peopleText }, tools);
  expect(roster.people.map(({ email }) => email)).toEqual(['lead1@example.com', 'fin1@example.com']);
});
