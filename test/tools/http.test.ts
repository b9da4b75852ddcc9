import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type CallContext, httpTool, z } from '../../src/index.ts';
import { startReceiver } from '../support/receiver.ts';
import { openWorkshop } from './workshop.ts';

const define = (url: string, fields: object = {}) =>
  httpTool({
    name: 'refund',
    description: 'Refunds.',
    effect: 'write',
    input: z.object({ order: z.string().default('A-1'), note: z.string().optional() }),
    url,
    ...fields,
  });

async function openService(answer?: Parameters<typeof startReceiver>[0], fields: object = {}) {
  const service = await startReceiver(answer);
  onTestFinished(() => service.close());
  const workshop = await openWorkshop([define(`${service.url}/orders/{order}/refunds?v=2`, fields)]);
  return { ...workshop, service, requests: service.requests };
}

describe('a request', () => {
  test('carries the arguments, the idempotency key, and a signature that the library accepts', async () => {
    const secret = `whsec_${randomBytes(32).toString('base64')}`;
    vi.stubEnv('SIGNING', secret);
    const { call, requests } = await openService((_, reply) => reply.write('{"id":"re_1"}'), {
      secretEnv: 'SIGNING',
    });
    expect(await call('refund', { note: 'für Sie' })).toMatchObject({
      status: 'succeeded',
      result: { id: 're_1' },
    });
    const [{ method, url, headers, body }] = requests;
    expect([method, url]).toEqual(['POST', '/orders/A-1/refunds?v=2']);
    expect(headers['idempotency-key']).toMatch(/^[0-9a-f]{64}$/);
    expect(new Webhook(secret).verify(body, headers)).toEqual({ order: 'A-1', note: 'für Sie' });

    const get = await openService(undefined, { secretEnv: 'SIGNING', method: 'GET' });
    await get.call('refund', { note: 'a&v=1' });
    const [sent] = get.requests;
    expect(sent.url).toBe('/orders/A-1/refunds?v=2&note=a%26v%3D1');
    const signedAt = new Date(Number(sent.headers['webhook-timestamp']) * 1000);
    expect(sent.headers['webhook-signature']).toBe(
      new Webhook(secret).sign(sent.headers['webhook-id'], signedAt, sent.url),
    );
  });

  test('keeps an argument inside its path segment, or is not made', async () => {
    const { call, requests } = await openService();
    for (const order of ['', '.', '..', '../admin', 'a/b', 'a\\b', '..;x', '%2e%2e', 'a\r\nb', '\uD800']) {
      await expect(call('refund', { order })).rejects.toThrow('order: must be one segment');
    }
    await call('refund', { order: 'a?b#c@d {note}' });
    expect(requests.map(({ url }) => url)).toEqual(['/orders/a%3Fb%23c%40d%20%7Bnote%7D/refunds?v=2']);
  });

  test("carries its own tenant's credential, which no echo brings back", async () => {
    const credentials = ({ tenant }: CallContext) => ({
      authorization: `Basic ${btoa(`app:password-of-${tenant}`)}`,
    });
    const decode = (header = '') => atob(header.slice('Basic '.length));
    const { call, requests } = await openService(
      ({ headers }, reply) => reply.write(`${headers.authorization} ${decode(headers.authorization)}`),
      { credentials },
    );
    expect((await call('refund', {}, { tenant: 'other' })).result).toBe('Basic [secret] app:[secret]');
    expect(decode(requests[0]?.headers.authorization)).toBe('app:password-of-other');
  });
});

describe('the outcome', () => {
  test.each([
    [204, 'succeeded'],
    [303, 'unknown'],
    [307, 'failed'],
    [404, 'failed'],
    [409, 'failed'],
    [500, 'unknown'],
    [503, 'unknown'],
  ])('of a %i is %s, after one request', async (code, status) => {
    const { call, requests } = await openService((_, reply) =>
      reply.writeHead(code, { location: '/elsewhere' }),
    );
    expect((await call('refund', {}, { patienceMs: 5000 })).status).toBe(status);
    expect(requests).toHaveLength(1);
  });

  test.each([
    ['a service that is down', {}],
    [
      'credentials that cannot be had',
      { credentials: () => Promise.reject(new Error('the vault is sealed')) },
    ],
    ['a credential that is no header', { credentials: () => ({ authorization: 'a\nb' }) }],
    ['a body that cannot be built', { body: () => 1n }],
  ])('with %s is that nothing was sent', async (_what, fields) => {
    const { call, service } = await openService(undefined, { retry: { attempts: 1 }, ...fields });
    if (!Object.keys(fields).length) service.close();
    expect(await call('refund')).toMatchObject({
      status: 'failed',
      message: expect.stringContaining('never sent'),
    });
    expect(service.requests).toEqual([]);
  });

  test('of a lost reply is unknown', async () => {
    const { call, requests } = await openService((_, reply) => reply.destroy());
    expect((await call('refund', {}, { patienceMs: 5000 })).status).toBe('unknown');
    expect(requests).toHaveLength(1);
  });

  test('of a lost reply is learned under the same key, if the service is idempotent', async () => {
    const { call, requests } = await openService((_, reply) => requests.length === 1 && reply.destroy(), {
      idempotent: true,
    });
    expect((await call('refund', {}, { patienceMs: 5000 })).status).toBe('succeeded');
    const [first, second] = requests.map(({ headers }) => headers['idempotency-key']);
    expect(second).toBe(first);
  });

  test.each(['3600', new Date(Date.now() + 3_600_000).toUTCString()])(
    'of a 429 waits for Retry-After %#',
    async (after) => {
      const { call } = await openService((_, reply) => reply.writeHead(429, { 'retry-after': after }));
      expect((await call('refund')).state).toMatchObject({
        phase: { retryAt: expect.closeTo(Date.now() + 3_600_000, -6) },
      });
    },
  );

  test('of a 202 is left to observe', async () => {
    const observe = (_args: unknown, { handle }: { handle: { job: number } }) => ({
      state: 'succeeded',
      result: `job ${handle.job}`,
    });
    const { call } = await openService((_, reply) => reply.writeHead(202).write('{"job":7}'), { observe });
    expect((await call('refund', {}, { patienceMs: 5000 })).result).toBe('job 7');
  });
});

describe('a reply', () => {
  test('that becomes a handle is stored without the credential that it echoes', async () => {
    const { call } = await openService(
      ({ headers }, reply) => reply.writeHead(202).write(headers.authorization),
      {
        credentials: () => ({ authorization: 'Bearer swordfish' }),
        observe: () => ({ state: 'running' }),
      },
    );
    const { state } = await call('refund');
    expect(state).toMatchObject({ phase: { name: 'observing' } });
    expect(JSON.stringify(state)).not.toContain('swordfish');
  });

  test('that never ends is cut, and the call has still succeeded', async () => {
    const { call } = await openService((_, reply) => new Promise(() => reply.write('word '.repeat(1000))), {
      maxReplyBytes: 12,
    });
    expect(await call('refund')).toMatchObject({
      status: 'succeeded',
      result: 'word word …[cut]',
      resultTruncated: true,
    });
  });

  test('keeps every digit of a long id', async () => {
    const { call } = await openService((_, reply) =>
      reply.write('{"id":1234567890123456789,"n":1.5,"s":"\\" 1234567890123456789"}'),
    );
    expect((await call('refund')).result).toEqual({
      id: '1234567890123456789',
      n: 1.5,
      s: '" 1234567890123456789',
    });
  });
});

describe('a definition', () => {
  test.each([
    ['https://{order}.example.com/', 'part of the host'],
    ['https://example.com{order}', 'part of the host'],
    ['https://app:word@example.com/', 'through `credentials`'],
    ['ftp://example.com/orders', 'expected an http'],
    ['undefined/orders', 'Is a variable not set?'],
    ['https://example.com/{orderId}', '"orderId" is not a field'],
  ])('with the URL %s is refused', (url, why) => {
    expect(() => define(url)).toThrow(why);
  });

  test('is another version with another method or path, and the same on another host', () => {
    const { version } = define('https://example.com/a');
    const others = [
      define('https://example.com/b'),
      define('https://example.com/a', { method: 'DELETE' }),
      define('https://example.org/a'),
    ];
    expect(others.map((other) => other.version === version)).toEqual([false, false, true]);
  });

  test('with a header that cannot be sent is refused', () => {
    expect(() => define('https://example.com', { headers: { a: 'b\nc' } })).toThrow('headers.a');
  });

  test('whose signing secret is not set stops start-up', async () => {
    await expect(openService(undefined, { secretEnv: 'NOT_SET' })).rejects.toThrow(
      'Tool "refund": NOT_SET must hold',
    );
  });
});
