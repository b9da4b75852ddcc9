import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { startReceiver } from '../test/support/receiver.ts';
import type { System } from './systems.ts';

export const IN_FLIGHT = 32;
const SETTLE_MS = 250;

export interface Notices {
  url: string;
  arrival(id: string): Promise<unknown>;
  close(): void;
}

export interface Latencies {
  submitMs: number;
  decideMs: number;
  toActionMs: number;
}

/** The approvers' end of the webhook. */
export async function startNotices(): Promise<Notices> {
  const [seen, arrivals] = [new Set<string>(), new EventEmitter().setMaxListeners(0)];
  const { url, requests, close } = await startReceiver(({ body }) => {
    const { id } = JSON.parse(body).data.call;
    requests.length = 0;
    seen.add(id);
    arrivals.emit(id);
  });
  return { url, close, arrival: async (id) => seen.has(id) || once(arrivals, id) };
}

/** Drives any system through the same requests, and throws unless each one did its work. */
export class Driver {
  readonly #pool: Pool;
  readonly #system: System;
  readonly #notices: Notices;

  constructor(system: System, notices: Notices) {
    this.#pool = new Pool(system.url);
    this.#system = system;
    this.#notices = notices;
  }

  async send(
    path: string,
    key: string | undefined,
    body?: object,
  ): Promise<{ id: string; status?: string; result?: { startedAt: string } }> {
    const headers = {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      'idempotency-key': randomUUID(),
    };
    const reply = await this.#pool.request({
      path,
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
    });
    if (reply.statusCode >= 300)
      throw new Error(`${path} answered ${reply.statusCode}: ${await reply.body.text()}`);
    return reply.body.json() as never;
  }

  submit(
    tool = 'issue_refund',
    amount = 90_000,
    customer: string = randomUUID(),
  ): ReturnType<Driver['send']> {
    const args = { orderId: randomUUID(), customer, amount };
    return this.send('/v1/calls', this.#system.agentKey, { tool, args });
  }

  async read(): Promise<void> {
    const { status } = await this.submit('lookup_order');
    if (status !== 'succeeded') throw new Error(`A read ended ${status}.`);
  }

  /** A call that is waiting, and whose notice has arrived. */
  async ask(): Promise<string> {
    const { id } = await this.submit();
    await this.#notices.arrival(id);
    return id;
  }

  decide(id: string): Promise<unknown> {
    return this.send(`/v1/calls/${id}/decisions`, this.#system.personKey, {
      verdict: 'approve',
      revision: 1,
    });
  }

  async result(id: string): Promise<{ startedAt: string } | undefined> {
    const { status, result } = await this.send(`/v1/calls/${id}?wait=60`, this.#system.agentKey);
    if (status !== 'succeeded') throw new Error(`${id} is ${status}.`);
    return result;
  }

  async review(): Promise<void> {
    const id = await this.ask();
    await this.decide(id);
    await this.result(id);
  }

  /** Medians of one call at a time. By default each step meets a system that has come to rest. */
  async latencies(
    samples: number,
    { settleMs = SETTLE_MS, notified = true, waiting = [] as string[] } = {},
  ): Promise<Latencies> {
    const taken: Latencies[] = [];
    while (taken.length < samples) {
      if (settleMs) await sleep(settleMs);
      const [submitMs, { id: fresh }] = await timed(() => this.submit());
      if (notified) await this.#notices.arrival(fresh);
      if (settleMs) await sleep(settleMs);
      const id = waiting.shift() ?? fresh;
      const decidedAt = process.hrtime.bigint();
      const [decideMs] = await timed(() => this.decide(id));
      const startedAt = BigInt((await this.result(id))?.startedAt ?? decidedAt);
      taken.push({ submitMs, decideMs, toActionMs: Number(startedAt - decidedAt) / 1e6 });
    }
    const of = (key: keyof Latencies): number => median(taken.map((sample) => sample[key]));
    return { submitMs: of('submitMs'), decideMs: of('decideMs'), toActionMs: of('toActionMs') };
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

/** Completions a second with 32 in flight, after a warm-up. All that is started is finished and counted. */
export async function throughput(seconds: number, work: () => Promise<unknown>): Promise<number> {
  async function run(forMs: number): Promise<number> {
    let done = 0;
    const endAt = performance.now() + forMs;
    const [ms] = await timed(() =>
      inFlight(
        () => performance.now() < endAt,
        () => work().then(() => done++),
      ),
    );
    return (done * 1000) / ms;
  }
  await run(seconds * 400);
  return run(seconds * 1000);
}

export async function inFlight(more: () => boolean, work: () => Promise<unknown>): Promise<void> {
  await Promise.all(
    Array.from({ length: IN_FLIGHT }, async () => {
      while (more()) await work();
    }),
  );
}

export async function timed<T>(work: () => T | Promise<T>): Promise<[ms: number, value: T]> {
  const start = performance.now();
  const value = await work();
  return [performance.now() - start, value];
}

export async function medianMs(samples: number, work: () => unknown, pauseMs = 0): Promise<number> {
  const times: number[] = [];
  while (times.length < samples) {
    if (pauseMs) await sleep(pauseMs);
    times.push((await timed(work))[0]);
  }
  return median(times);
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}
