import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { dice } from './random.ts';

export interface Payment {
  tool: string;
  order: string;
  amount: number;
  key: string;
}

interface Request extends Payment {
  attempt: number;
  pid: number;
}

const MISHAPS = ['error before', 'error after', 'hang up after', 'too slow', 'busy', 'declined'] as const;
const MISHAP_RATE = 0.12;
/** Longer than the tools' timeout. */
const TOO_SLOW_MS = 6000;

/** A payment provider that often fails. Only refunds honour an idempotency key: any other request moves money each time. */
export class Provider {
  readonly ledger: Payment[] = [];
  mishaps = 0;
  down = false;
  /** Called once, when a payout has moved money and before its answer leaves. */
  ambush?: (pid: number) => Promise<void>;
  readonly #seed: number;
  readonly #server = createServer((request, response) =>
    this.#answer(request, response).catch(() => response.destroy()),
  );

  constructor(seed: number) {
    this.#seed = seed;
  }

  async listen(): Promise<string> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const reply = (status: number) => response.writeHead(status).end();
    const paid = (key: string) => this.ledger.some((payment) => payment.key === key);
    if (this.down) return reply(429);
    if (request.method === 'GET') return reply(paid(request.url?.slice(1) ?? '') ? 200 : 404);

    const { attempt, pid, ...payment } = (await json(request)) as Request;
    if (payment.tool === 'refund' && paid(payment.key)) return reply(200);
    const roll = dice(this.#seed, payment.order, attempt);
    const mishap = roll.next() < MISHAP_RATE ? roll.pick(MISHAPS) : undefined;
    if (mishap) this.mishaps++;
    if (mishap === 'error before') return reply(500);
    if (mishap === 'busy') return reply(429);
    if (mishap === 'declined') return reply(402);

    this.ledger.push(payment);
    const ambush = payment.tool === 'payout' && !mishap && this.ambush;
    if (ambush) {
      this.ambush = undefined;
      await ambush(pid);
    }
    await sleep(mishap === 'too slow' ? TOO_SLOW_MS : roll.between(0, 300), undefined, { ref: false });
    return mishap === 'hang up after' ? response.destroy() : reply(mishap === 'error after' ? 500 : 200);
  }
}
