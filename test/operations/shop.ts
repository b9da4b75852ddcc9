import type { Deployment } from '../support/deployment.ts';

export const SECRET = 'a secret that only these tests have ever used';

/** A deployment whose one tool appends each run to ran.txt. An order named "hang" never returns. */
export const SHOP = {
  tools: `
    import { appendFileSync } from 'node:fs';
    import { defineTool, z } from 'holdpoint';
    export default [defineTool({
      name: 'refund',
      description: 'Refund an order.',
      effect: 'irreversible',
      timeout: '1h',
      input: z.object({ order: z.string(), amount: z.int(), card: z.string().meta({ secret: true }).optional() }),
      async run({ order, card }) {
        appendFileSync(process.env.RAN_FILE ?? 'ran.txt', [order, card].join(' ').trim() + '\\n');
        if (order === 'hang') await new Promise(() => {});
        return 'refunded';
      },
    })];`,
  policy: `
people:
  lead1: { email: lead1@example.com }
  lead2: { email: lead2@example.com }
agents:
  bot: { tools: [refund] }
holds:
  - { name: held, tool: refund, when: args.order == "held" }
rules:
  - { name: small, tool: refund, when: args.amount < 10, then: allow }
  - { name: large, tool: refund, when: args.amount > 1000, then: review, stages: [{ from: [lead1, lead2], need: 2 }] }
  - { name: other, tool: refund, then: review, stages: [{ from: [lead1] }] }
`,
};

export async function request(url: string, key: string, path: string, body?: object, headers = {}) {
  const reply = await fetch(`${url}/v1${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
  return { http: reply.status, ...(await reply.json()) };
}

/** Plain HTTP with no retries, so that a test sees each answer as the server gave it. */
export async function clientsOf(deployment: Deployment) {
  const [bot, lead1] = [await deployment.key('agent', 'bot'), await deployment.key('person', 'lead1')];
  return (url = deployment.url) => ({
    ask: (order: string, amount = 50, more = {}) =>
      request(
        url,
        bot,
        '/calls',
        { tool: 'refund', args: { order, amount, ...more } },
        { 'idempotency-key': order },
      ),
    get: (id: string, wait = 0) => request(url, bot, `/calls/${id}?wait=${wait}`),
    approve: (id: string, revision = 1) =>
      request(url, lead1, `/calls/${id}/decisions`, { verdict: 'approve', revision }),
  });
}

/** Standard output of a command that has to succeed. */
export async function output(deployment: Deployment, args: string[], env = {}) {
  const { code, stdout, stderr } = await deployment.cli(args, env);
  if (code !== 0) throw new Error(`holdpoint ${args.join(' ')}: ${stderr}${stdout}`);
  return stdout;
}
