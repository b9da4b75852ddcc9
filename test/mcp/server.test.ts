import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { freePort } from '../../src/runtime/free-port.ts';
import { openShop, type Shop } from '../agents/shop.ts';
import { connect, type Settings, type Way } from './connect.ts';

const WAYS: Way[] = [
  { transport: 'http', revision: '2025-11-25' },
  { transport: 'http', revision: '2026-07-28' },
  { transport: 'stdio', revision: '2025-11-25' },
  { transport: 'stdio', revision: '2026-07-28' },
];

let shop: Shop;
beforeAll(async () => {
  shop = await openShop({ agents: '  other-bot: { tools: [lookup_order] }\n' });
});
afterAll(() => shop?.deployment.remove());

const open = (way: Way, settings: Partial<Settings> = {}) =>
  connect(way, { url: shop.deployment.url, key: shop.agentEnv.HOLDPOINT_KEY, ...settings });

describe.each(WAYS)('$transport, $revision', (way) => {
  const name = `${way.transport}-${way.revision}`;

  test("it lists the agent's tools, runs what is allowed, and explains each no", async () => {
    const { client, use } = await open(way, { user: 'buyer@example.com', runId: name });
    expect(client.getNegotiatedProtocolVersion()).toBe(way.revision);
    const { tools } = await client.listTools();
    expect(tools.map((tool) => tool.name)).toEqual([
      'lookup_order',
      'send_email',
      'issue_refund',
      'holdpoint_wait',
      'holdpoint_cancel',
    ]);
    expect(tools[2].inputSchema.required).toEqual(['orderId', 'amount']);

    for (const _ of ['first', 'again']) {
      const sent = await use(
        'send_email',
        { orderId: name, text: 'Hello.' },
        { _meta: { 'holdpoint/key': name } },
      );
      expect(sent).toMatchObject({
        isError: false,
        structuredContent: { status: 'succeeded', result: { emailed: 'Hello.' } },
      });
    }
    expect(await shop.agent.callsOf(name)).toMatchObject([{ user: 'buyer@example.com' }]);

    for (const [tool, args, why] of [
      ['issue_refund', { orderId: name, amount: 60_000 }, 'policy denied'],
      ['issue_refund', { orderId: name, amount: 'all' }, 'amount'],
      ['grant_credit', { orderId: name, amount: 1 }, 'cannot be used over MCP'],
      ['drop_tables', {}, 'policy denied'],
      ['holdpoint_wait', {}, 'callId'],
    ] as const) {
      expect(await use(tool, args)).toMatchObject({ isError: true, text: expect.stringContaining(why) });
    }
    expect(shop.ledger(name)).toHaveLength(1);
  });

  test('a call that needs people gives a receipt, outlives a disconnect, and runs once', async () => {
    const args = { orderId: `${name}-refund`, amount: 100 };
    const first = await open(way);
    const receipt = await first.use('issue_refund', { ...args, holdpoint_reason: 'It broke.' });
    expect(receipt).toMatchObject({
      isError: false,
      status: 'pending',
      text: expect.stringContaining('holdpoint_wait'),
    });
    const cut = first.use('holdpoint_wait', { callId: receipt.id }).catch(() => 'cut');
    expect((await first.use('holdpoint_wait', { callId: receipt.id, seconds: 0.1 })).status).toBe('pending');
    await first.client.close();
    expect(await cut).toBe('cut');

    const second = await open(way);
    expect(await second.use('issue_refund', args)).toMatchObject({ id: receipt.id, status: 'pending' });
    const waiting = second.use('holdpoint_wait', { callId: receipt.id, seconds: 45 });
    await shop.decide(await shop.pending(args.orderId));
    expect(await waiting).toMatchObject({ isError: false, status: 'succeeded' });
    expect(shop.ledger(args.orderId)).toEqual([{ refunded: 100 }]);
  });
});

describe.each(WAYS.filter(({ revision }) => revision === '2026-07-28'))('tasks over $transport', (way) => {
  test('each task follows its own call, from any connection', async () => {
    const [asking, polling] = [new TasksClientExtension(), new TasksClientExtension()];
    await Promise.all([open(way, { extensions: [asking] }), open(way, { extensions: [polling] })]);
    expect((await asking.callTool({ name: 'lookup_order', arguments: { orderId: '1' } })).kind).toBe(
      'result',
    );

    const orders = ['approved', 'rejected', 'cancelled'].map((fate) => `task-${way.transport}-${fate}`);
    const made = await Promise.all(
      orders.map((orderId) => asking.callTool({ name: 'issue_refund', arguments: { orderId, amount: 100 } })),
    );
    const calls = await Promise.all(orders.map(shop.pending));
    expect(made).toMatchObject(
      calls.map(({ id }) => ({ kind: 'task', task: { taskId: id, status: 'working', ttlMs: null } })),
    );

    await shop.decide(calls[0]);
    await shop.decide(calls[1], { verdict: 'reject' });
    await polling.cancel(calls[2].id);
    expect(
      await Promise.all(calls.map(({ id }) => polling.waitFor(id, { pollIntervalMs: 100 }))),
    ).toMatchObject([
      { status: 'completed', result: { isError: false } },
      { status: 'completed', result: { isError: true, structuredContent: { status: 'rejected' } } },
      { status: 'cancelled' },
    ]);
    await polling.cancel(calls[0].id);
    expect(orders.map(shop.ledger)).toEqual([[{ refunded: 100 }], [], []]);
  });
});

test('an agent can withdraw its own call, and another agent cannot even see it', async () => {
  const tasks = new TasksClientExtension();
  const own = await open(WAYS[0]);
  const other = await open(WAYS[1], {
    key: await shop.deployment.key('agent', 'other-bot'),
    extensions: [tasks],
  });
  const { id } = await own.use('issue_refund', { orderId: 'private', amount: 1 });
  for (const tool of ['holdpoint_wait', 'holdpoint_cancel'])
    expect((await other.use(tool, { callId: id })).isError).toBe(true);
  await expect(tasks.get(id)).rejects.toThrow('not found');
  await expect(tasks.cancel(id)).rejects.toThrow('not found');
  expect((await shop.agent.get(id)).status).toBe('pending');
  expect(await own.use('holdpoint_cancel', { callId: id })).toMatchObject({
    isError: false,
    status: 'cancelled',
  });
});

test("/mcp refuses no key, a person's key and another site's page", async () => {
  const post = async (headers: Record<string, string>) => {
    const reply = await fetch(`${shop.deployment.url}/mcp`, {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' }),
    });
    return reply.status;
  };
  const authorization = `Bearer ${shop.agentEnv.HOLDPOINT_KEY}`;
  expect(await post({ authorization })).toBe(200);
  expect(await post({})).toBe(401);
  expect(await post({ authorization: `Bearer ${await shop.deployment.key('person', 'lead1')}` })).toBe(403);
  expect(await post({ authorization, origin: 'https://example.com' })).toBe(403);
});

test('a revoked key or an unreachable server is a clear error, and nothing runs', async () => {
  const key = (await shop.deployment.cli(['key', 'create', '--agent', 'support-bot'])).stdout.trim();
  const [http, stdio] = await Promise.all([open(WAYS[0], { key }), open(WAYS[2], { key })]);
  const away = await open(WAYS[2], { url: `http://127.0.0.1:${await freePort()}` });
  await shop.deployment.cli(['key', 'revoke', key]);

  const args = { orderId: 'never', text: 'Hello.' };
  await expect(http.use('send_email', args)).rejects.toThrow('revoked');
  expect(await stdio.use('send_email', args)).toMatchObject({
    isError: true,
    text: expect.stringContaining('revoked'),
  });
  expect(await away.use('send_email', args)).toMatchObject({
    isError: true,
    text: expect.stringContaining('cannot be reached'),
  });
  expect(shop.ledger('never')).toEqual([]);
});

test('the server stops cleanly while a client is waiting and subscribed', async () => {
  const { client, use } = await open(WAYS[1]);
  const { id } = await use('issue_refund', { orderId: 'stopping', amount: 1 });
  const waiting = use('holdpoint_wait', { callId: id, seconds: 45 });
  await client.listen({ toolsListChanged: true });
  await use('holdpoint_wait', { callId: id, seconds: 0.5 });
  expect(await shop.deployment.signal('SIGTERM')).toBe(0);
  expect((await waiting).status).toBe('pending');
});
