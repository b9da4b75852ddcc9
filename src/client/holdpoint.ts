import { randomUUID } from 'node:crypto';
import type { CallView as Call, CallPage, ClaimedCall, EventView, ToolView } from '../contract/call.ts';
import { type Duration, milliseconds } from '../contract/duration.ts';
import type {
  CallFilter,
  DecisionRequest,
  PauseScope,
  PauseView,
  Report,
  Settlement,
} from '../contract/requests.ts';
import { HoldpointError, isCode } from './errors.ts';
import { backoff, persist } from './retry.ts';
import { type Connection, type Exchange, Transport } from './transport.ts';

/** Short enough for the idle timeouts of common proxies. */
const POLL_SECONDS = 25;

export interface HoldpointOptions extends Connection {
  /** How long a submission or a report is sent again while the server is away. Default `30s`. */
  retryFor?: Duration;
}

/** What the program that holds the key says about a call. Only `reason` should come from the model. */
export interface Origin {
  /** The same key finds the same call, for ever. Default: a random one. */
  key?: string;
  reason?: string;
  user?: string;
  tenant?: string;
  runId?: string;
  context?: unknown;
  expiresAfter?: string;
}

export interface PollOptions {
  /** Seconds for which the server may hold its reply until the call ends, at most 60. */
  wait?: number;
  signal?: AbortSignal;
}

export interface WaitOptions {
  /** Ends the wait, not the call. */
  signal?: AbortSignal;
  /** Told of the open call as the wait begins, and whenever a poll finds it changed. */
  onWait?(call: Call): unknown;
}

export type CallOptions = Origin & WaitOptions;
export type SubmitOptions = Origin & PollOptions;

/** The HTTP API, for an agent's key or a person's. */
export class Holdpoint {
  readonly #transport: Transport;
  readonly #retryForMs: number;

  constructor({ retryFor = '30s', ...connection }: HoldpointOptions = {}) {
    this.#transport = new Transport(connection);
    this.#retryForMs = milliseconds(retryFor);
  }

  get url(): string {
    return this.#transport.url;
  }

  /** Submits a call and waits as `wait` does. A denial or a rejection is an outcome, not an error. */
  async call(tool: string, args: object, options: CallOptions = {}): Promise<Call> {
    const keyed = { ...options, key: options.key ?? randomUUID(), wait: undefined };
    const first = await this.submit(tool, args, keyed);
    const call = await this.wait(first, options);
    if (!first.duplicate || call === first) return call;
    // Being a duplicate belongs to the key, so only a reply to the key says it to the model.
    return this.submit(tool, args, keyed).catch(() => ({ ...call, duplicate: true }));
  }

  /** Proposes a call and gives it back as it stands. */
  async submit(tool: string, args: object, options: SubmitOptions = {}): Promise<Call> {
    const { key = randomUUID(), reason, user, tenant, runId, context, expiresAfter, wait, signal } = options;
    const body = { tool, args, reason, user, tenant, runId, context, expiresAfter };
    try {
      return await persist(
        () => this.#post<Call>('/calls', { body, idempotencyKey: key, wait, signal }),
        this.#retryForMs,
        signal,
      );
    } catch (error) {
      if (!isCode(error, 'unreachable')) throw error;
      const advice = `In case the call arrived, send it again under the same key: ${JSON.stringify(key)}.`;
      throw new HoldpointError(error.code, `${error.message} ${advice}`, {
        status: error.status,
        cause: error,
      });
    }
  }

  get(id: string, { wait, signal }: PollOptions = {}): Promise<Call> {
    return this.#get(pathOf(id), { wait, signal });
  }

  /** Waits, through any outage, until the call has ended or is approved for its caller to claim. */
  async wait(which: string | Call, { signal, onWait }: WaitOptions = {}): Promise<Call> {
    const id = typeof which === 'string' ? which : which.id;
    const poll = (wait: number): Promise<Call> =>
      persist(() => this.get(id, { wait, signal }), Infinity, signal);
    const pause = backoff(signal);
    let call = typeof which === 'string' ? await poll(0) : which;
    for (let told: string | undefined; !needsNoWait(call); ) {
      if (call.message !== told) await onWait?.(call);
      told = call.message;
      const asked = performance.now();
      call = await poll(POLL_SECONDS);
      // A server that is shutting down answers at once.
      if (!needsNoWait(call) && performance.now() - asked < 1000) await pause();
    }
    return call;
  }

  /** One page of the calls that this key may see. */
  list(filter: CallFilter = {}): Promise<CallPage> {
    return this.#get('/calls', { query: filter });
  }

  async events(id: string): Promise<EventView[]> {
    return (await this.#get<{ events: EventView[] }>(`${pathOf(id)}/events`)).events;
  }

  async tools(): Promise<ToolView[]> {
    return (await this.#get<{ tools: ToolView[] }>('/tools')).tools;
  }

  decide(id: string, decision: DecisionRequest): Promise<Call> {
    return this.#post(`${pathOf(id)}/decisions`, { body: decision });
  }

  cancel(id: string, comment?: string): Promise<Call> {
    return this.#post(`${pathOf(id)}/cancel`, { body: { comment } });
  }

  settle(id: string, settlement: Settlement): Promise<Call> {
    return this.#post(`${pathOf(id)}/settle`, { body: settlement });
  }

  /** Takes an approved call to run in this process. Only one claim is ever granted. */
  claim(id: string): Promise<ClaimedCall> {
    return this.#post(`${pathOf(id)}/claim`);
  }

  report(id: string, report: Report): Promise<Call> {
    return persist(() => this.#post<Call>(`${pathOf(id)}/result`, { body: report }), this.#retryForMs);
  }

  /** Resolves with the pauses now in force, as do `resume` and `pauses`. */
  async pause(scope: PauseScope & { comment?: string } = {}): Promise<PauseView[]> {
    return (await this.#post<{ pauses: PauseView[] }>('/pause', { body: scope })).pauses;
  }

  async resume(scope: PauseScope = {}): Promise<PauseView[]> {
    return (await this.#post<{ pauses: PauseView[] }>('/resume', { body: scope })).pauses;
  }

  async pauses(): Promise<PauseView[]> {
    return (await this.#get<{ pauses: PauseView[] }>('/pauses')).pauses;
  }

  #get<T>(path: string, exchange?: Exchange): Promise<T> {
    return this.#transport.send('GET', path, exchange);
  }

  #post<T>(path: string, exchange?: Exchange): Promise<T> {
    return this.#transport.send('POST', path, exchange);
  }
}

function needsNoWait(call: Call): boolean {
  return call.ended || (call.runBy === 'caller' && call.status === 'approved');
}

function pathOf(id: string): string {
  return `/calls/${encodeURIComponent(id)}`;
}
