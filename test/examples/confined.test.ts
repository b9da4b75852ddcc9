import { randomBytes } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeNeeding } from '../support/needs.ts';
import { startReceiver } from '../support/receiver.ts';
import { openWorkshop } from '../tools/workshop.ts';
import { loadExample } from './template.ts';

describeNeeding('bubblewrap', 'the example of confined tools', () => {
  test('writes a draft, counts its lines, and suspends an account once that is approved', async () => {
    const accounts = await startReceiver();
    onTestFinished(() => accounts.close());
    vi.stubEnv('ACCOUNTS_URL', accounts.url)
      .stubEnv('ACCOUNTS_TOKEN', 'swordfish')
      .stubEnv('ACCOUNTS_SIGNING_SECRET', `whsec_${randomBytes(32).toString('base64')}`);
    const { tools, policy } = await loadExample('confined');
    const { call, approve } = await openWorkshop(tools.flat(), { policy, agent: 'ops-bot' });

    expect((await call('write_file', { path: './drafts/a.txt', content: '1\n2\n' })).status).toBe(
      'succeeded',
    );
    expect((await call('write_file', { path: 'a.txt', content: '' })).status).toBe('pending');
    expect((await call('count_lines', { files: ['drafts/a.txt'] })).result).toMatchObject({
      stdout: '2 drafts/a.txt\n',
    });
    await approve(await call('suspend_account', { accountId: '17', note: 'unpaid' }));
    expect(accounts.requests).toMatchObject([
      { url: '/accounts/17/suspension', headers: { authorization: 'Bearer swordfish' } },
    ]);
  });
});
