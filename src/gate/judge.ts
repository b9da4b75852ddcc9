import type { Judgement } from '../core/admit.ts';
import type { Call, Instant } from '../core/call.ts';
import type { Denial } from '../core/ruling.ts';
import type { Policy, Question, Sums } from '../policy/policy.ts';
import type { Term } from '../policy/totals.ts';
import {
  addEntries,
  type Entry,
  entriesOf,
  removeEntries,
  type StoredEntry,
  sumOfOthers,
} from '../store/terms.ts';
import type { Transaction } from './commit.ts';
import { factsOf } from './facts.ts';
import type { Gate } from './gate.ts';
import { argumentsOf } from './proposal.ts';

/** A call made ready for the policy, before any lock is taken. */
export interface Docket {
  question: Omit<Question, 'now'>;
  /** Set if the answer is no before any rule is read. */
  denial?: Denial;
  terms: (Term & Entry)[];
}

/** What judging reads. It is exact only in a transaction that holds the docket's locks. */
type Sitting = Pick<Transaction, 'db' | 'now' | 'policy'>;

export interface Assessment extends Judgement {
  sums: Sums;
  /** Enters the call in its totals, once it has been saved and unless it was denied. */
  count(call: Call): Promise<void>;
}

/** Terms are worked out as of the call's admission, so that it stays in the buckets that it joined. */
export function docketFor(
  gate: Gate,
  policy: Policy,
  question: Docket['question'],
  admittedAt: Instant,
  denial?: Denial,
): Docket {
  const terms = denial ?? policy.terms({ ...question, now: admittedAt });
  if (!Array.isArray(terms)) return { question, denial: terms, terms: [] };
  return { question, terms: terms.map((term) => entryFor(gate, question.tenant, term)) };
}

export function entryFor({ vault }: Pick<Gate, 'vault'>, tenant: string, term: Term): Term & Entry {
  const { definition, countsFailed } = term.total;
  return { ...term, countsFailed, bucket: vault.fingerprint('bucket', [definition, tenant, term.group]) };
}

export function questionOf(
  call: Pick<Call, 'agent' | 'tool' | 'tenant' | 'user' | 'context'>,
  args: Question['args'],
  facts: Question['facts'],
): Docket['question'] {
  const { agent, tool, tenant, user, context } = call;
  return { agent, tool, tenant, user, context, args, facts };
}

/** A stored call's question, with the facts that it was last given. */
export function storedQuestion(gate: Gate, call: Call): Docket['question'] {
  return questionOf(call, argumentsOf(gate, call).real, factsOf(gate, call));
}

/** What a policy says of a stored call as it stands, without fresh facts. */
export async function judgeStored(gate: Gate, sitting: Sitting, call: Call): Promise<Assessment> {
  const { db, policy } = sitting;
  const docket = docketFor(gate, policy, storedQuestion(gate, call), call.createdAt, policy.forbids(call));
  return judge(sitting, call.id, docket, await entriesOf(db, call.id));
}

/** What must be locked for a docket's totals, and a subject, to be judged exactly. */
export function lockNames({ terms }: Docket, subjectKey: string | undefined): string[] {
  return [...terms.map(({ bucket }) => bucket), ...(subjectKey ? [subjectKey] : [])];
}

/** Sums the totals and asks the rules. `stored` is what the call has put in its totals so far. */
export async function judge(
  { db, now, policy }: Sitting,
  callId: string,
  { question, denial, terms }: Docket,
  stored: StoredEntry[] = [],
): Promise<Assessment> {
  // Later calls have already counted what this one reserved. If it now wants more, it goes behind them.
  const kept = stored.filter((entry) =>
    terms.some(({ bucket, amount }) => bucket === entry.bucket && amount <= entry.amount),
  );
  const sums: Sums = {};
  for (const { total, bucket, amount } of terms) {
    const before = kept.find((entry) => entry.bucket === bucket)?.id;
    sums[total.name] =
      amount + (await sumOfOthers(db, { bucket, callId, since: now - total.windowMs, before }));
  }
  return {
    ruling: denial ?? policy.rule({ ...question, now }, sums),
    policyHash: policy.hash,
    sums,
    async count(call) {
      if (call.state.status === 'denied') return;
      const changed = terms.filter(
        ({ bucket, amount }) => !kept.some((entry) => entry.bucket === bucket && entry.amount === amount),
      );
      await removeEntries(
        db,
        stored.filter((entry) => !kept.includes(entry)),
      );
      // Two totals with one definition share a bucket.
      await addEntries(db, [...new Map(changed.map((term) => [term.bucket, { ...term, call }])).values()]);
    },
  };
}
