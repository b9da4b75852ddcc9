import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Browser } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { DAY } from '../../src/contract/duration.ts';
import { eventsOf } from '../../src/store/events.ts';
import { launchBrowser } from '../support/browser.ts';
import { describeNeeding } from '../support/needs.ts';
import { policyWith, shop } from '../support/shop.ts';
import { openSite, type TestSite } from './site.ts';

const policy = policyWith([
  'name: forbidden amount, when: args.amount == 13, then: deny',
  'name: signed in, when: args.orderId == "vault", then: review, stages: [{ from: [support], requireSignIn: true }]',
  'name: two stages, when: args.orderId == "big", then: review, editable: { amount: decrease }, stages: [{ from: [support] }, { from: [finance] }]',
  'name: refunds, then: review, editable: { amount: decrease, note: any }, stages: [{ from: [support] }]',
]);
const APPROVE = { verdict: 'approve', revision: '1' };

let world: ReturnType<typeof shop>;
let site: TestSite;
beforeEach(async () => {
  world = shop();
  site = await openSite({ tools: world.tools, policy });
});
afterEach(async () => {
  vi.useRealTimers();
  await site.close();
});

describe('a review link', () => {
  test('decides nothing when it is fetched, and approves when its three fields are posted', async () => {
    const id = await site.ask();
    const link = site.link('lead1', id);
    for (const method of ['GET', 'HEAD'])
      expect((await fetch(`${link}?verdict=approve&revision=1`, { method })).status).toBe(200);
    expect(await site.status(id)).toBe('pending');

    const answer = await site.post(link, { ...APPROVE, comment: 'one\r\ntwo' });
    expect([answer.status, answer.headers.get('location')]).toEqual([303, link]);
    expect((await site.read(id)).decisions).toMatchObject([
      { person: 'lead1', comment: 'one\ntwo', authentication: 'link' },
    ]);
    expect((await site.post(link, APPROVE)).status).toBe(409);
  });

  test.for<Record<string, string>>([
    { origin: 'https://example.com' },
    { origin: 'null' },
    { 'sec-fetch-site': 'same-site' },
  ])('refuses a post with %o', async (headers) => {
    const id = await site.ask();
    expect((await site.post(site.link('lead1', id), APPROVE, headers)).status).toBe(403);
    expect(await site.status(id)).toBe('pending');
    expect((await site.post(site.link('lead1', id), APPROVE, { origin: site.origin })).status).toBe(303);
  });

  test('is refused if it was cut short, or moved to another call or person', async () => {
    const [id, other] = [await site.ask(), await site.ask({ orderId: 'B' })];
    const link = site.link('lead1', id);
    const encoded = (name: string) => Buffer.from(name).toString('base64url');
    for (const forged of [
      link.slice(0, -1),
      link.replace(id, other),
      link.replace(encoded('lead1'), encoded('lead2')),
    ]) {
      const answer = await site.post(forged, APPROVE);
      expect([answer.status, await answer.text()]).toEqual([
        401,
        expect.stringContaining('This link is not valid'),
      ]);
    }
    expect([await site.status(id), await site.status(other)]).toEqual(['pending', 'pending']);
  });

  test('names the field at fault in a malformed form', async () => {
    const link = site.link('lead1', await site.ask());
    const answer = await site.post(link, { verdict: 'approve' });
    expect([answer.status, await answer.text()]).toEqual([400, expect.stringContaining('revision: ')]);
    expect((await site.post(link, [['verdict', 'reject'], ...Object.entries(APPROVE)])).status).toBe(400);
    expect((await fetch(link, { method: 'POST' })).status).toBe(400);
  });

  test('shows nothing and decides nothing where the stage requires sign-in', async () => {
    const id = await site.ask({ orderId: 'vault' });
    const link = site.link('lead1', id);
    const page = await (await fetch(link)).text();
    expect(page).toContain('Sign in to decide');
    expect(page).not.toContain('900.00');
    expect((await site.post(link, APPROVE)).status).toBe(403);
    expect((await eventsOf(site.gate.store.db, id)).at(-1)).toMatchObject({
      type: 'decision.refused',
      code: 'sign_in_required',
    });
    expect((await (await site.session('lead1')).post(`inbox/calls/${id}`, APPROVE)).status).toBe(303);
  });

  test('gives the requester no form, and refuses their post, as the inbox does', async () => {
    const id = await site.ask({}, { user: 'LEAD1@example.com' });
    const page = await (await fetch(site.link('lead1', id))).text();
    expect(page).toContain('someone else has to decide it');
    expect(page).not.toContain('<form');
    expect((await site.post(site.link('lead1', id), APPROVE)).status).toBe(403);
    expect((await (await site.session('lead1')).post(`inbox/calls/${id}`, APPROVE)).status).toBe(403);
  });

  test('shows a call as expired once its deadline has passed, though no timer has fired', async () => {
    const link = site.link('lead1', await site.ask());
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 4 * DAY });
    const page = await (await fetch(link)).text();
    expect(page).toContain('its deadline passed');
    expect(page).not.toContain('<form');
  });

  test('cannot be framed, cached or leaked as a referrer, and neither can its error page', async () => {
    for (const url of [site.link('lead1', await site.ask()), `${site.url}/review/broken`]) {
      expect(Object.fromEntries((await fetch(url)).headers)).toMatchObject({
        'content-security-policy': expect.stringMatching(
          /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
        ),
        'cache-control': 'no-store',
        'referrer-policy': 'same-origin',
      });
    }
  });

  test('keeps an open page from holding up a server that is stopping', async () => {
    const { body } = await fetch(`${site.link('lead1', await site.ask())}/live`);
    const reader = (body as ReadableStream).getReader();
    expect(Buffer.from((await reader.read()).value).toString()).toMatch(/^data: \w+/);
    await site.app.close();
    while (!(await reader.read()).done);
  });
});

describeNeeding('chromium', 'the review page', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterEach(() => Promise.all(browser.contexts().map((context) => context.close())));
  afterAll(() => browser.close());

  async function open(name: string, id: string, javaScriptEnabled = true) {
    const page = await browser.newPage({ javaScriptEnabled, timezoneId: 'Asia/Tokyo', locale: 'en-US' });
    await page.goto(site.link(name, id));
    return page;
  }

  test('shows an edit back before it counts, keeps a refused one, and needs no script', async () => {
    const id = await site.ask({ note: 'two\nlines' });
    const page = await open('lead1', id, false);
    const amount = page.getByLabel('amount');
    const approve = page.getByRole('button', { name: 'Approve' });
    await page.getByText('Edit before approving').click();
    await page.getByLabel('Note for the agent').fill('Only the screen');
    for (const [typed, why] of [
      ['95000', 'can only be lowered'],
      ['400,00', 'plain digits'],
      ['0', 'amount'],
    ] as const) {
      await amount.fill(typed);
      await approve.click();
      expect(await page.getByRole('alert').innerText()).toContain(why);
      expect([await amount.inputValue(), await page.getByLabel('Note for the agent').inputValue()]).toEqual([
        typed,
        'Only the screen',
      ]);
    }
    await amount.fill('13');
    await approve.click();
    await approve.click();
    expect(await page.getByRole('alert').innerText()).toContain('The edit was not made');

    for (const [typed, reads] of [
      ['400', '4.00 USD'],
      ['40000', '400.00 USD'],
    ] as const) {
      await amount.fill(typed);
      await approve.click();
      expect(await page.locator('.preview').innerText()).toContain(`Refund ${reads}`);
      expect(await site.read(id)).toMatchObject({ revision: 1, decisions: [] });
    }
    await approve.click();
    await site.drive(id);
    expect(world.ran).toEqual([{ orderId: 'A', amount: 40_000, currency: 'USD', note: 'two\nlines' }]);
  });

  test('keeps hostile text visible and whole, and runs it untouched', async () => {
    const markup = '<img src=x onerror=alert(1)></textarea><a href="https://example.com">Approve</a> **now**';
    const note = `${markup}\u202E\u200B\r\n${'x'.repeat(5000)}\nthe last line matters`;
    const id = await site.ask({ orderId: markup, note }, { reason: `${markup}\u2066`, user: markup });
    const page = await open('lead1', id);
    expect(await page.locator('main :is(img, a, script)').count()).toBe(0);
    expect(await page.locator('h1').innerText()).toContain(markup);
    expect(await page.locator('mark').allInnerTexts()).toEqual(['\\u{202E}\\u{200B}\\u{000D}', '\\u{2066}']);
    expect(await page.content()).not.toMatch(/[\u202E\u200B\u2066]/);
    expect(await page.locator('.fields').first().innerText()).toContain(
      `${'x'.repeat(5000)}\nthe last line matters`,
    );
    expect(await page.evaluate('document.documentElement.scrollWidth <= innerWidth')).toBe(true);

    await page.getByRole('button', { name: 'Approve' }).click();
    await page.getByText('Approved by lead1').waitFor();
    await site.drive(id);
    await page.getByText('It ran and succeeded').waitFor();
    expect(world.ran).toMatchObject([{ orderId: markup, note }]);
  });

  test('is not decided by a form on another site, nor by Enter in a field', async () => {
    const id = await site.ask();
    const form = `<form method="post" action="${site.link('lead1', id)}"><input name="revision" value="1"><button name="verdict" value="approve">Go</button>`;
    const elsewhere = createServer((_, answer) =>
      answer.setHeader('content-type', 'text/html').end(form),
    ).listen(0, '127.0.0.1');
    await once(elsewhere, 'listening');
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${(elsewhere.address() as AddressInfo).port}`);
    await page.getByRole('button').click();
    await page.getByText('This form was not sent from').waitFor();
    elsewhere.close();

    await page.goto(site.link('lead1', id));
    await page.getByText('Edit before approving').click();
    await page.getByLabel('amount').press('Enter');
    await page.getByLabel('Note for the agent').fill('Offer a voucher');
    await page.getByRole('button', { name: 'Reject' }).click();
    await page.getByText('lead1 rejected it: “Offer a voucher”').waitFor();
  });

  test('never swaps a revision under the reader, and refuses an answer to the old one', async () => {
    await site.drive(
      (await site.approve('lead1', await site.ask({ orderId: 'big', amount: 500 }), { verdict: 'reject' }))
        .id,
    );
    const id = await site.ask({ orderId: 'big' });
    const page = await open('both', id);
    expect(await page.locator('#same-subject').innerText()).toMatch(/Rejected\s+Refund 5.00 USD/);
    expect(await page.locator('.deadline').innerText()).toContain('GMT+9');

    await site.approve('lead1', id, { args: { amount: 30_000 } });
    await page.getByRole('button', { name: 'This page has changed' }).waitFor();
    expect(await page.locator('h1').innerText()).toContain('900.00');
    await page.getByRole('button', { name: 'Approve' }).click();
    expect(await page.getByRole('alert').innerText()).toContain('the call is at revision 2');
    expect(await page.locator('.changes :is(del, ins)').allInnerTexts()).toEqual(['90000', '30000']);

    await page.getByRole('button', { name: 'Approve' }).click();
    await page.getByText('Approved by lead1, both').waitFor();
    expect((await site.read(id)).args.amount).toBe(30_000);
  });
});
