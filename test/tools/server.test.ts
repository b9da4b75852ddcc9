import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Holdpoint } from '../../src/client/index.ts';
import { Deployment } from '../support/deployment.ts';
import { eventually } from '../support/eventually.ts';
import { type Mailbox, startMailbox } from '../support/mailbox.ts';
import { type Receiver, startReceiver } from '../support/receiver.ts';

/** One for each way in which a credential comes to a tool. None has the shape of a known token. */
const PLANTED = {
  argument: 'planted-in-an-argument',
  environment: 'planted-in-the-env-file',
  vault: 'planted-in-the-vault',
};

const tools = `
import { defineTool, httpTool, z } from 'holdpoint';

const unruly = (name, run) => defineTool({ name, description: name, effect: 'write', input: z.object({}), timeout: '2s', run });
export default [
  httpTool({
    name: 'rotate',
    description: 'Sets a password.',
    effect: 'write',
    input: z.object({ account: z.string(), password: z.string().meta({ secret: true }) }),
    summary: ({ account, password }) => \`Set \${account} to \${password}\`,
    facts: { schema: z.object({ via: z.string(), next: z.string().meta({ secret: true }) }), load: ({ password }) => ({ via: process.env.SHOP_TOKEN, next: password }) },
    url: process.env.SHOP_URL + '/accounts/{account}',
    headers: { 'x-shop': process.env.SHOP_TOKEN },
    credentials: () => ({ authorization: 'Bearer ${PLANTED.vault}' }),
  }),
  unruly('throws', () => { throw Object.create(null); }),
  unruly('has_a_bug', (args) => args.missing.field),
  unruly('hangs', () => new Promise(() => {})),
  unruly('floods', () => Array(1000).fill('x'.repeat(1e8))),
  unruly('throws_later', () => void setTimeout(() => { throw new Error(process.env.SHOP_TOKEN); })),
  unruly('forgets_a_promise', () => void Promise.reject(new Error('forgotten'))),
  unruly('throws_on_abort', (_, { signal }) => new Promise(() => signal.addEventListener('abort', () => { throw new Error('abort'); }))),
];`;

let mailbox: Mailbox;
let shop: Receiver;
let hooks: Receiver;
let deployment: Deployment;
let agent: Holdpoint;

beforeAll(async () => {
  [mailbox, hooks] = await Promise.all([startMailbox(), startReceiver()]);
  shop = await startReceiver(({ url, headers, body }, reply) =>
    reply
      .writeHead(url.endsWith('broken') ? 500 : 200)
      .write(`echo ${headers.authorization} ${headers['x-shop']} ${body}`),
  );
  deployment = await Deployment.start({
    tools,
    policy: `
people: { lead1: { email: lead1@example.com } }
agents: { bot: { tools: ["*"] } }
rules:
  - { tool: rotate, then: review, stages: [{ from: lead1 }] }
  - { tool: "*", then: allow }
webhooks: [{ url: "${hooks.url}", secretEnv: HOOK_SECRET }]`,
    files: { '.env': `SHOP_TOKEN=${PLANTED.environment}` },
    env: {
      SHOP_URL: shop.url,
      HOOK_SECRET: `whsec_${randomBytes(32).toString('base64')}`,
      HOLDPOINT_SMTP_URL: mailbox.url,
      HOLDPOINT_LOG_LEVEL: 'debug',
    },
  });
  agent = await deployment.agent('bot');
});

afterAll(async () => {
  await deployment?.remove();
  await Promise.all([mailbox.close(), shop.close(), hooks.close()]);
});

test('a tool that throws, hangs or floods never takes the server down', async () => {
  const names = ['throws', 'hangs', 'floods', 'throws_later', 'forgets_a_promise', 'throws_on_abort'];
  const calls = await Promise.all(names.map((name) => agent.call(name, {})));
  expect(calls.map(({ status }) => status)).toEqual([
    'unknown',
    'unknown',
    'succeeded',
    'succeeded',
    'succeeded',
    'unknown',
  ]);
  expect(calls[2]?.resultTruncated).toBe(true);
  await eventually(() => deployment.log.split('thrown outside any call').length === 4);
  await eventually(async () => (await fetch(`${deployment.url}/readyz`)).ok);
});

test.each([
  ['working', 'succeeded'],
  ['broken', 'unknown'],
])(
  'credentials that a %s service echoes are in no message, page, log, export, history or file',
  async (account, status) => {
    const lead = await deployment.person('lead1');
    const asked = await agent.submit(
      'rotate',
      { account, password: PLANTED.argument },
      { reason: `It is to be ${PLANTED.argument}.` },
    );
    const { link } = await mailbox.next('lead1@example.com', account);
    const page = async () => (await fetch(link)).text();
    const pageBefore = await page();
    await lead.decide(asked.id, { verdict: 'approve', revision: 1 });
    const ended = await agent.wait(asked.id);
    expect(ended.status).toBe(status);
    await eventually(() =>
      hooks.requests.some(({ body }) => body.includes('call.ended') && body.includes(asked.id)),
    );

    // Each place is paired with something that it must hold, so that an empty one cannot pass.
    const places = {
      service: [JSON.stringify(shop.requests), account],
      reply: [JSON.stringify([asked, ended]), 'echo Bearer [secret] [secret]'],
      events: [JSON.stringify(await lead.events(asked.id)), 'attempt.started'],
      mail: [JSON.stringify(mailbox.messages), `Set ${account} to [secret]`],
      webhooks: [JSON.stringify(hooks.requests), 'echo Bearer'],
      pages: [pageBefore + (await page()), `Set ${account} to [secret]`],
      log: [deployment.log, 'Holdpoint is listening'],
      export: [(await deployment.cli(['audit', 'export'])).stdout, asked.id],
      history: [await historyOf(asked.id), asked.id],
      files: [filesIn(join(deployment.dir, '.holdpoint')), asked.id],
    };
    for (const [place, [text = '', expected = '']] of Object.entries(places)) {
      const leaked = Object.values(PLANTED).filter((credential) => text.includes(credential));
      expect({ place, seen: text.includes(expected), leaked }).toEqual({
        place,
        seen: true,
        leaked: place === 'service' ? Object.values(PLANTED) : [],
      });
    }
  },
);

/** With its payloads as text, where JSON would hide them in base64. */
async function historyOf(callId: string) {
  const connection = await Connection.connect({ address: deployment.temporal.address });
  try {
    const history = await new Client({ connection }).workflow.getHandle(callId).fetchHistory();
    const texts = (part: unknown): string[] => {
      if (part instanceof Uint8Array) return [Buffer.from(part).toString()];
      return typeof part === 'object' && part ? Object.values(part).flatMap(texts) : [String(part)];
    };
    return texts(history).join('\n');
  } finally {
    await connection.close();
  }
}

function filesIn(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
    .join('\n');
}

test('a bug in a tool is logged with its place', async () => {
  await agent.call('has_a_bug', {});
  const line = tools.split('\n').findIndex((text) => text.includes('has_a_bug')) + 1;
  await expect.poll(() => deployment.log).toMatch(new RegExp(`"warn".*"has_a_bug".*tools\\.ts:${line}:`));
});
