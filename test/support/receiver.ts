import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface Received {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** An HTTP server on loopback that keeps its requests. Once `answer` has settled, an unfinished reply is ended. */
export async function startReceiver(
  answer: (request: Received, reply: ServerResponse) => unknown = () => {},
) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, reply) => {
    const { method = '', url = '', headers } = incoming;
    const request = { method, url, headers, body: await text(incoming).catch(() => '') };
    requests.push(request);
    await answer(request, reply);
    reply.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close() {
      server.close().closeAllConnections();
    },
  };
}
