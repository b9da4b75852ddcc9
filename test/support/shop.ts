import { defineTool, money, type ToolDefinition, ToolError, z } from '../../src/index.ts';

export const PEOPLE = `
people:
  lead1: { email: lead1@example.com, groups: [support] }
  lead2: { email: lead2@example.com, groups: [support] }
  fin1: { email: fin1@example.com, groups: [finance] }
  fin2: { email: fin2@example.com, groups: [finance] }
  both: { email: both@example.com, groups: [support, finance] }
  admin1: { email: admin1@example.com, admin: true }
  auditor1: { email: auditor1@example.com, auditor: true }
  other: { email: other@example.com }
`;

const input = z.object({
  orderId: z.string(),
  amount: z.int().positive(),
  currency: z.string().default('USD'),
  note: z.string().optional(),
});
const factsSchema = z.object({ customer: z.string(), refundable: z.int(), team: z.string() });

/** Tools for tests in this process. A test moves the world by changing `facts`, and reads `ran` to see what happened. */
export function shop(refund: Partial<ToolDefinition<typeof input, typeof factsSchema>> = {}) {
  const facts = { customer: 'customer-1', refundable: 1_000_000, team: 'support' };
  const ran: z.output<typeof input>[] = [];
  const tools = [
    defineTool({
      name: 'lookup_order',
      description: 'Look up one order before a refund. Returns its facts. Not for searching.',
      effect: 'read',
      input: z.object({ orderId: z.string() }),
      run: () => facts,
    }),
    defineTool({
      name: 'issue_refund',
      description: 'Refund an order once the customer has asked. Returns the refund. Not for exchanges.',
      effect: 'irreversible',
      input,
      summary: ({ amount, currency, orderId }) => `Refund ${money(amount, currency)} on ${orderId}`,
      subject: ({ orderId }) => `order:${orderId}`,
      facts: {
        schema: factsSchema,
        watch: ['refundable', 'team'],
        load({ orderId }) {
          if (orderId === 'missing') throw new ToolError('There is no such order.');
          if (orderId === 'down') throw new Error('The shop is down.');
          return facts;
        },
      },
      run: (args) => ({ refundId: ran.push(args) }),
      ...refund,
    }),
  ];
  return { facts, ran, tools, toolbox: new Map(tools.map((tool) => [tool.name, tool])) };
}

/** A policy for the shop, from its rules for refunds and whatever else a test needs. */
export function policyWith(rules: string[], rest = '', agent = '') {
  const listed = rules.map((rule) => `  - { tool: issue_refund, ${rule} }`).join('\n');
  return `${PEOPLE}agents:\n  bot: { tools: [lookup_order, issue_refund], ${agent} }\nrules:\n${listed}\n  - { name: lookups, tool: lookup_order, then: allow }\n${rest}\n`;
}
