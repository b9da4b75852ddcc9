import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Outcome } from 'holdpoint/client';

const url = new URL(`${process.env.HOLDPOINT_URL ?? 'http://127.0.0.1:4600'}/mcp`);
const headers = { Authorization: `Bearer ${process.env.HOLDPOINT_KEY}` };
const client = new Client({ name: 'example', version: '1.0.0' });
await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));

async function use(name: string, args: Record<string, unknown>): Promise<Outcome> {
  return (await client.callTool({ name, arguments: args })).structuredContent as Outcome;
}

let outcome = await use('write_file', { path: 'plan.txt', content: 'Ship on Monday.\n' });
while (['pending', 'approved', 'running'].includes(outcome.status)) {
  console.log(outcome.message);
  outcome = await use('holdpoint_wait', { callId: outcome.callId });
}
console.log(outcome.message);
await client.close();
