import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { Deployment } from '../support/deployment.ts';
import { type Mail, type Mailbox, startMailbox } from '../support/mailbox.ts';
import { describeNeeding } from '../support/needs.ts';

const tools = `
import { appendFileSync } from 'node:fs';
import { defineTool, money, z } from 'holdpoint';
export default [defineTool({
  name: 'issue_refund',
  description: 'Refund an order.',
  effect: 'irreversible',
  input: z.object({ amount: z.int(), token: z.string().meta({ secret: true }) }),
  summary: ({ amount }) => 'Refund ' + money(amount, 'USD'),
  run({ amount, token }) {
    appendFileSync('ledger', amount + ' ' + token + '\\n');
    return { paidWith: token };
  },
})];`;

const policy = `
people: { lead1: { email: lead1@example.com } }
agents: { bot: { tools: [issue_refund] } }
rules: [{ name: refunds, tool: issue_refund, then: review, stages: [{ from: [lead1] }] }]`;

const TOKEN = 'card-token-for-tests';

describeNeeding('chromium', 'a real server, real mail and a real browser', () => {
  let browser: Browser;
  let mailbox: Mailbox;
  let server: Deployment;
  beforeAll(async () => {
    [browser, mailbox] = [await launchBrowser(), await startMailbox()];
    server = await Deployment.start({
      tools,
      policy,
      env: { HOLDPOINT_SMTP_URL: mailbox.url, HOLDPOINT_LOG_LEVEL: 'debug' },
    });
  });
  afterAll(() => Promise.all([browser.close(), server.remove(), mailbox.close()]));

  /** As a mail scanner does: every link, by HEAD and then in a browser that runs the page's scripts. */
  async function scan({ text, html }: Mail) {
    const links = new Set(
      `${text} ${html}`.match(/https?:\/\/[^\s"<>]+/g)?.filter((link) => link.startsWith(server.url)),
    );
    expect(links.size).toBeGreaterThan(0);
    const scanner = await browser.newPage();
    for (const link of links) {
      await fetch(link, { method: 'HEAD' });
      expect((await scanner.goto(link))?.status()).toBe(200);
    }
    await scanner.close();
  }

  test('an approval from the email runs the refund once, after a scanner has opened every link', async () => {
    const agent = await server.agent('bot');
    const { id } = await agent.submit('issue_refund', { amount: 90_000, token: TOKEN });
    const mail = await mailbox.next('lead1@example.com', '900.00 USD');
    await scan(mail);
    expect(await agent.get(id)).toMatchObject({ status: 'pending', decisions: [] });

    const page = await browser.newPage();
    await page.goto(mail.link);
    await page.getByRole('button', { name: 'Approve' }).click();
    await page.getByText('Approved by lead1. It ran and succeeded.').waitFor({ timeout: 90_000 });
    expect(server.read('ledger')).toBe(`90000 ${TOKEN}\n`);
    expect(await page.content()).toContain('paidWith');
    expect(await page.content()).not.toContain(TOKEN);
    expect(server.log).not.toContain(mail.link.split('.').at(-1));
  });

  test('a scanned sign-in email still signs in, and the session outlives kill -9', async () => {
    const page = await browser.newPage();
    await page.goto(server.url);
    await page.getByLabel('Work email').fill('lead1@example.com');
    await page.getByRole('button', { name: 'Email me a link' }).click();
    const mail = await mailbox.next('lead1@example.com', '/sign-in/link/');
    await scan(mail);
    await page.goto(mail.link);
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.getByText('Nothing is waiting on you').waitFor();
    expect(server.log).not.toContain(mail.link.split('/').at(-1));

    await server.kill();
    await server.start();
    await (await server.agent('bot')).submit('issue_refund', { amount: 1200, token: TOKEN });
    await page.getByRole('link', { name: 'Refund 12.00 USD' }).waitFor({ timeout: 90_000 });
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByText('Your session has ended').waitFor();
  });
});
