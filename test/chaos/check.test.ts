import { expect, test } from 'vitest';
import { check } from './check.ts';

/** One refund of 500 that lead1 approved, and that was paid once. */
function goodRun() {
  const story = {
    order: 'o',
    tool: 'refund',
    amount: 500,
    told: [{ id: 'c', ended: true, status: 'succeeded' }],
    ballots: [{ person: 'lead1', verdict: 'approve', amount: 500, acknowledged: { revision: 1 } }],
    cancelled: false,
  };
  const events = [
    { type: 'call.submitted', detail: { args: { order: 'o', amount: 500 } } },
    { type: 'decision.recorded', person: 'lead1', verdict: 'approve', revision: 1 },
    { type: 'attempt.started', revision: 1 },
    { type: 'call.succeeded' },
  ].map((event) => ({ ...event, callId: 'c' }));
  return { story, events, ledger: [{ tool: 'refund', order: 'o', amount: 500, key: 'k' }] };
}

type Run = ReturnType<typeof goodRun>;

test.each<[string, string[], (run: Run) => unknown]>([
  ['a good run', [], () => {}],
  ['a second payment', ['repeated'], ({ ledger }) => ledger.push(ledger[0])],
  ['a payment of another amount', ['unapproved'], ({ ledger }) => ledger[0].amount++],
  [
    'a payment that nobody asked for',
    ['unapproved'],
    ({ ledger }) => ledger.push({ ...ledger[0], order: 'other' }),
  ],
  ['an approval that its person never sent', ['unapproved'], ({ story }) => story.ballots.pop()],
  [
    'an approval of an earlier revision',
    ['unapproved'],
    ({ events }) => Object.assign(events[2], { revision: 2 }),
  ],
  [
    'an acknowledged approval that is not in the trail',
    ['lost', 'unapproved'],
    ({ events }) => events.splice(1, 1),
  ],
  [
    'a payment after a cancel',
    ['lost', 'unapproved'],
    ({ story }) => Object.assign(story, { cancelled: true }),
  ],
  ['a key that led to two calls', ['lost'], ({ story }) => story.told.push({ ...story.told[0], id: 'd' })],
  ['a call that never ended', ['stuck'], ({ events, story }) => [events.pop(), story.told.pop()]],
  ['a success with no payment', ['misreported'], ({ ledger }) => ledger.pop()],
])('the checker judges %s as %j', (_, kinds, spoil) => {
  const run = goodRun();
  spoil(run);
  const { findings } = check([run.story as never], run.ledger, run.events);
  expect(Object.entries(findings).flatMap(([kind, cases]) => (cases.length ? kind : []))).toEqual(kinds);
});
