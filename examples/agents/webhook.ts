import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { verifyWebhook } from 'holdpoint/client';

const secret = process.env.AGENT_WEBHOOK_SECRET;
const port = Number(process.argv[2] ?? 4700);

createServer(async (request, reply) => {
  try {
    const event = verifyWebhook({ body: await buffer(request), headers: request.headers, secret });
    for (const runId of event.data.runIds ?? []) console.log(`Wake ${runId}: ${event.data.call.status}`);
    reply.end();
  } catch (error) {
    reply.writeHead(400).end(String(error));
  }
}).listen(port, '127.0.0.1', () => console.log(`Listening on port ${port}.`));
