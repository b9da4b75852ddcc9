import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

/**
 * A loopback port that nothing listens on: the wanted one if it can be had. Others come from below
 * the range that the system hands out by itself, where any new connection could take one meanwhile.
 */
export async function freePort(wanted = randomInt(11_000, 32_000)): Promise<number> {
  const server = createServer().listen(wanted, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') return freePort();
    throw error;
  }
  await once(server.close(), 'close');
  return wanted;
}
