import { expect, test } from 'vitest';
import { viewOf } from '../../src/core/view.ts';
import { OPERATOR, pause } from '../../src/gate/pause.ts';
import { execute } from '../../src/gate/progress.ts';
import { started, ToolError } from '../../src/index.ts';
import { policyWith } from '../support/shop.ts';
import { onBothStores } from '../support/stores.ts';

const ALLOWED = policyWith(['then: allow']);
const failingOnce =
  (error: Error, then: unknown = 'done') =>
  (_, { attempt }) =>
    attempt === 1 ? Promise.reject(error) : then;
const BUSY = new ToolError('Busy', { retry: true });

onBothStores((open) => {
  test('a pause holds back a retry', async () => {
    const { gate, refund, drive } = await open(ALLOWED, {
      run: () => Promise.reject(new ToolError('Busy', { retry: true })),
    });
    const { id } = await refund();
    await execute(gate, id);
    await pause(gate, OPERATOR, {});
    expect((await drive(id, 1000)).state).toMatchObject({ status: 'running', attempt: 1 });
  });

  test.each([
    ['a hold', 'running', BUSY, policyWith(['then: allow'], 'holds: [{ name: freeze, when: "true" }]')],
    ['a rule that denies it', 'failed', BUSY, policyWith(['then: deny'])],
    ['the loss of the tool', 'failed', BUSY, ALLOWED.replace(', issue_refund]', ']')],
    ['a denial, if it may have happened', 'unknown', new Error('hang up'), policyWith(['then: deny'])],
    ['a change that has no bearing', 'succeeded', BUSY, `${ALLOWED}# a comment`],
  ])('after %s, a call that waits to be retried is %s', async (_, expected, error, policy) => {
    const { gate, refund, reload, drive } = await open(ALLOWED, {
      idempotent: true,
      run: failingOnce(error),
    });
    const { id } = await refund();
    await execute(gate, id);
    await reload(policy);
    expect((await drive(id, 1000)).state.status).toBe(expected);
  });

  test("an unknown call does not quote an earlier attempt's certain error", async () => {
    const { refund, drive } = await open(ALLOWED, {
      timeout: '500ms',
      run: failingOnce(BUSY, started('job')),
      observe: () => ({ state: 'running' }),
    });
    expect(viewOf(await drive((await refund()).id, 1000)).error?.message).toContain('not seen to finish');
  });
});
