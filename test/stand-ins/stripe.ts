import type { ServerResponse } from 'node:http';
import { type Received, startReceiver } from '../support/receiver.ts';

export type StripeStandIn = Awaited<ReturnType<typeof startStripe>>;

/** What goes wrong with the next request to create a refund. */
export type StripeFault =
  'rate limit' | 'key in use' | 'lost reply' | '500 after refunding' | '500 without refunding' | 'pending';

interface Refund {
  id: string;
  charge: string;
  amount: number;
  currency: string;
  status: string;
  failure_reason?: string;
  metadata: Record<string, string>;
}

type Answer = { status: number; body: object; headers?: Record<string, string> };

const REASONS = [null, 'duplicate', 'fraudulent', 'requested_by_customer'];

const problem = (status: number, message: string, type = 'invalid_request_error', code?: string): Answer => ({
  status,
  body: { error: { type, code, message } },
});

/** Stripe's charges, refunds and idempotency keys, as its documentation describes them. */
export async function startStripe(secretKey: string) {
  const charges = new Map<
    string,
    { amount: number; currency: string; customer: string; disputed: boolean }
  >();
  const refunds: Refund[] = [];
  const faults: StripeFault[] = [];
  const stored = new Map<string, { form: string; answer: Answer }>();

  const refunded = (charge: string) =>
    refunds
      .filter((refund) => refund.charge === charge && refund.status !== 'failed')
      .reduce((sum, { amount }) => sum + amount, 0);

  function retrieveCharge(id: string): Answer {
    const charge = charges.get(id);
    if (!charge) return problem(404, `No such charge: '${id}'`, undefined, 'resource_missing');
    const amounts = { amount_captured: charge.amount, amount_refunded: refunded(id) };
    return { status: 200, body: { id, object: 'charge', billing_details: {}, ...charge, ...amounts } };
  }

  function carryOut(form: URLSearchParams, fault?: StripeFault): Answer {
    const id = form.get('charge') ?? '';
    const charge = charges.get(id);
    if (!charge) return retrieveCharge(id);
    const left = charge.amount - refunded(id);
    const amount = Number(form.get('amount') ?? left);
    if (amount > left) return problem(400, 'Refund amount is greater than unrefunded amount on charge');
    const metadata = [...form]
      .filter(([name]) => name.startsWith('metadata['))
      .map(([name, value]) => [name.slice(9, -1), value]);
    const refund = {
      id: `re_${refunds.length + 1}`,
      charge: id,
      amount,
      currency: charge.currency,
      status: fault === 'pending' ? 'pending' : 'succeeded',
      metadata: Object.fromEntries(metadata),
    };
    if (fault !== '500 without refunding') refunds.push(refund);
    return fault?.startsWith('500')
      ? problem(500, 'Something went wrong.', 'api_error')
      : { status: 200, body: { ...refund } };
  }

  function createRefund({ headers, body }: Received, reply: ServerResponse): Answer {
    const form = new URLSearchParams(body);
    const key = String(headers['idempotency-key'] ?? Math.random());
    const fault = faults.shift();
    // None of these is stored under the key.
    if (fault === 'rate limit') return problem(429, 'Too many requests.', undefined, 'rate_limit');
    if (fault === 'key in use')
      return problem(409, 'Another request is using this key.', undefined, 'idempotency_key_in_use');
    if (headers['content-type'] !== 'application/x-www-form-urlencoded')
      return problem(400, 'Expected a form.');
    if (
      key.length > 255 ||
      !/^[1-9]\d*$/.test(form.get('amount') ?? '1') ||
      !REASONS.includes(form.get('reason'))
    ) {
      return problem(400, 'Invalid parameter.');
    }

    const first = stored.get(key);
    if (first && first.form !== body)
      return problem(400, 'The key was used with other parameters.', 'idempotency_error');
    if (first)
      return { ...first.answer, headers: { 'idempotent-replayed': 'true', 'stripe-should-retry': 'false' } };
    const answer = carryOut(form, fault);
    stored.set(key, { form: body, answer });
    if (fault === 'lost reply') reply.destroy();
    return answer;
  }

  function route(request: Received, reply: ServerResponse): Answer {
    const { pathname, searchParams } = new URL(request.url, 'http://stripe');
    if (request.headers.authorization !== `Bearer ${secretKey}`)
      return problem(401, 'Invalid API Key provided.');
    if (pathname.startsWith('/v1/charges/')) return retrieveCharge(pathname.slice('/v1/charges/'.length));
    if (pathname !== '/v1/refunds') return problem(404, 'Unrecognized request URL.');
    if (request.method === 'POST') return createRefund(request, reply);
    if (Number(searchParams.get('limit')) > 100) return problem(400, 'The limit is at most 100.');
    const data = refunds.filter(({ charge }) => charge === searchParams.get('charge')).reverse();
    return { status: 200, body: { object: 'list', data, has_more: false } };
  }

  const receiver = await startReceiver((request, reply) => {
    const { status, headers, body } = route(request, reply);
    reply.writeHead(status, { 'content-type': 'application/json', ...headers }).write(JSON.stringify(body));
  });

  return {
    ...receiver,
    refunds,
    faults,
    /** A new charge, of a customer of its own. */
    charge(amount: number, currency = 'usd') {
      const id = `ch_${charges.size + 1}`;
      charges.set(id, { amount, currency, customer: `cus_${charges.size + 1}`, disputed: false });
      return id;
    },
  };
}
