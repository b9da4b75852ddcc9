import type { Json, JsonObject } from '../contract/json.ts';
import type { WebhookType } from '../contract/webhook.ts';
import type { Instant } from '../core/call.ts';
import type { Roster } from '../core/roster.ts';
import type { Denial, Ruling } from '../core/ruling.ts';

/** Everything that a policy is compiled from, so that any process can rebuild it from the store. */
export interface PolicySource {
  /** The text of `holdpoint.yaml`. */
  text: string;
  /** The text of the file that `peopleFrom` names. */
  peopleText?: string;
}

export interface Agent {
  name: string;
  /** Tool names, with globs expanded. */
  tools: ReadonlySet<string>;
  tenants: string[];
  maxOpen: number;
  actsFor?: string[];
}

export interface Webhook {
  url: string;
  secretEnv: string;
  events: WebhookType[];
  agent?: string;
  links: boolean;
}

export interface Total {
  name: string;
  /** Changes whenever what is summed, or for how long, changes. Renaming the total keeps it. */
  definition: string;
  tools: ReadonlySet<string>;
  windowMs: number;
}

/** What one call adds to one total. */
export interface Term {
  total: Total;
  /** The values of the total's `by`, as canonical JSON. */
  group: string;
  amount: number;
}

export interface Asker {
  agent: string;
  tool: string;
  tenant: string;
  user?: string;
}

/** What expressions can read, apart from totals. */
export interface Question extends Asker {
  args: JsonObject;
  facts?: JsonObject;
  context?: Json;
  now: Instant;
}

/** By the total's name, the call itself included. */
export type Sums = Record<string, number>;

/** A compiled policy. Its methods are pure and never throw: whatever goes wrong is a no. */
export interface Policy {
  readonly hash: string;
  readonly source: PolicySource;
  readonly roster: Roster;
  readonly agents: ReadonlyMap<string, Agent>;
  readonly totals: readonly Total[];
  readonly webhooks: readonly Webhook[];

  /** Why this agent may not use this tool for this tenant and user, if it may not. */
  forbids(asker: Asker): Denial | undefined;
  /** The call's term in every total that covers its tool, or only in the totals given. */
  terms(question: Question, among?: readonly Total[]): Term[] | Denial;
  /** The first matching rule's answer. */
  rule(question: Question, sums: Sums): Ruling;
  /** The name of the first hold that is true, or that fails to evaluate. */
  hold(question: Question, sums: Sums): string | undefined;
}
