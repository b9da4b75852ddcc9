import { expect, onTestFinished, test } from 'vitest';
import { defineTool, z } from '../../src/index.ts';
import { launchBrowser } from '../support/browser.ts';
import { describeNeeding } from '../support/needs.ts';
import { openSite } from './site.ts';

const send = defineTool({
  name: 'send',
  description: 'Sends a letter.',
  effect: 'irreversible',
  input: z.object({
    body: z.string(),
    cc: z.array(z.string()).default([]),
    priority: z.enum(['low', 'high']).default('low'),
    tracked: z.boolean().default(false),
  }),
  run() {},
});

const policy = `
people: { lead1: { email: lead1@example.com } }
agents: { bot: { tools: [send] } }
rules:
  - { tool: send, then: review, editable: { body: any, priority: any, tracked: any }, stages: [{ from: lead1 }] }`;

describeNeeding('chromium', 'arguments that are not numbers', () => {
  async function open(args) {
    const [site, browser] = await Promise.all([openSite({ tools: [send], policy }), launchBrowser()]);
    onTestFinished(() => browser.close().then(site.close));
    const id = await site.ask(args, { tool: 'send' });
    return { site, id, page: await site.visit(browser, 'lead1') };
  }

  test('text is edited as text, and an enum or a boolean is chosen from a list', async () => {
    const body = 'Dear customer,\n\nIt takes "3 days".\n';
    const { site, id, page } = await open({ body });
    await page.goto(`${site.url}/inbox/calls/${id}`);
    await page.getByText('Edit before approving').click();
    expect(await page.getByLabel('body').inputValue()).toBe(body);
    await page.getByLabel('body').fill(body.replace('3', '5'));
    await page.getByLabel('priority').selectOption('high');
    await page.getByLabel('tracked').selectOption('true');
    await page.getByRole('button', { name: 'Approve' }).click();
    await page.getByRole('button', { name: 'Approve as edited' }).click();
    await expect
      .poll(async () => (await site.read(id)).args)
      .toEqual({ body: body.replace('3', '5'), cc: [], priority: 'high', tracked: true });
  });

  test('a call with a short list can be approved from the inbox, which shows all of it', async () => {
    const { site, id, page } = await open({ body: 'Thanks', cc: ['a@example.com', 'b@example.com'] });
    expect(await page.locator('.glance').innerText()).toContain('[ "a@example.com", "b@example.com" ]');
    await page.locator('[data-row]').getByRole('button', { name: 'Approve' }).click();
    await expect.poll(() => site.status(id)).toBe('approved');
  });
});
