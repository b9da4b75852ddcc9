import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { startEmbeddedTemporal } from '../../src/runtime/temporal/embedded.ts';

export type Temporal = Awaited<ReturnType<typeof startTemporal>>;

/** A Temporal server that several processes can share. If it is killed, it comes back on the same address. */
export async function startTemporal() {
  const dir = mkdtempSync(join(tmpdir(), 'holdpoint-temporal-'));
  const server = await startEmbeddedTemporal(dir, pino({ level: 'silent' }));
  return {
    address: server.address,
    get pid() {
      return Number(readFileSync(join(dir, 'temporal.pid'), 'utf8'));
    },
    async stop() {
      await server.stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
