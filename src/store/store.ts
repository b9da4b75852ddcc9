import type { Instant } from '../core/call.ts';
import type { Db } from './tables.ts';

/** What differs between SQLite and PostgreSQL. The queries themselves are shared. */
export interface Store {
  readonly dialect: 'sqlite' | 'postgres';
  /** For reads, and for writes that stand alone. Never use it inside `transaction`. */
  readonly db: Db;
  /** Resolves once the work is durable. The work must do no other I/O, and may be run again. */
  transaction<T>(locks: Locks, work: (db: Db) => Promise<T>): Promise<T>;
  /** Call it after taking every lock: its time then judges deadlines. */
  moment(db: Db): Promise<Moment>;
  /** Tells every process, at best effort, that a call has changed. */
  announce(callId: string): void;
  /** Returns the function that stops listening. */
  listen(listener: (callId: string) => void): () => void;
  close(): Promise<void>;
}

export interface Locks {
  /** Named locks, taken before any row's. */
  names?: readonly string[];
  /** Excludes every other transaction, to change what they all depend on: the policy or a pause. */
  everything?: boolean;
}

export interface Moment {
  now: Instant;
  /** The hash of the active policy. */
  policyHash: string | null;
}
