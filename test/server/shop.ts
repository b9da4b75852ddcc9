import { Deployment, type Plan } from '../support/deployment.ts';
import { PEOPLE } from '../support/shop.ts';

/** Each attempt is a line of `attempts.log`. While a file named `stall` exists, attempts hang after they have taken effect. */
export const TOOLS = `
import { appendFileSync, existsSync } from 'node:fs';
import { defineTool, money, z } from 'holdpoint';

const refund = (name, idempotent) => defineTool({
  name,
  description: 'Refund an order once the customer has asked. Returns the amount. Not for exchanges.',
  effect: 'irreversible',
  input: z.object({ orderId: z.string(), amount: z.int().positive(), details: z.object({ note: z.string() }).optional() }),
  summary: ({ amount, orderId }) => 'Refund ' + money(amount, 'USD') + ' on ' + orderId,
  facts: { schema: z.object({ customer: z.string() }), load: () => ({ customer: 'customer-1' }) },
  idempotent,
  timeout: '5m',
  async run(args, { idempotencyKey }) {
    appendFileSync('attempts.log', JSON.stringify({ ...args, idempotencyKey }) + '\\n');
    while (existsSync('stall')) await new Promise((resolve) => setTimeout(resolve, 50));
    return { refunded: args.amount };
  },
});

export default [
  refund('issue_refund', true),
  refund('wire_money', false),
  defineTool({ name: 'lookup_order', description: 'Look up an order before a refund. Returns it. Not for searching.', effect: 'read', input: z.object({ orderId: z.string() }), run: (args) => args }),
];`;

export function policy({ stage = 'from: [lead1, lead2]', rest = '' } = {}) {
  return `${PEOPLE}
agents:
  bot: { tools: ["*"] }
rules:
  - { name: lookups, tool: lookup_order, then: allow }
  - { name: small, tool: [issue_refund, wire_money], when: args.amount <= 10, then: allow }
  - name: large
    tool: [issue_refund, wire_money]
    then: review
    editable: { amount: decrease }
    stages: [{ ${stage} }]
${rest}`;
}

export function startShop(plan: Plan = {}) {
  return Deployment.start({ tools: TOOLS, policy: policy(), ...plan });
}

export function attemptsAt(deployment: Deployment, orderId: string) {
  const lines = deployment.read('attempts.log').split('\n').filter(Boolean);
  return lines.map((line) => JSON.parse(line)).filter((attempt) => attempt.orderId === orderId);
}

/** Posts the review page's form, as a browser would. */
export async function approveByLink(link: string) {
  const reply = await fetch(link, {
    method: 'POST',
    body: new URLSearchParams({ verdict: 'approve', revision: '1' }),
  });
  if (!reply.ok) throw new Error(`The review page answered ${reply.status}.`);
}

export const APPROVE = { verdict: 'approve', revision: 1 } as const;
