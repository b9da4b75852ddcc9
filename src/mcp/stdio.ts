import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Caller, Desk } from './desk.ts';
import { mcpServer } from './server.ts';

/** Serves until standard input ends. Standard output carries the protocol and nothing else. */
export function serveOverStdio(desk: Desk, caller: Caller): void {
  serveStdio(() => mcpServer(desk, caller), { onerror: (error) => console.error(error.message) });
}
