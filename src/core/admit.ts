import type { JsonObject } from '../contract/json.ts';
import type { Call, Instant, Origin, Pending, Proposal } from './call.ts';
import { andThen, type Change, change, endDenied } from './change.ts';
import { ask, candidates, isReachable } from './review.ts';
import type { Roster } from './roster.ts';
import { deny, type Ruling } from './ruling.ts';

/** A ruling, and the policy that it came from. */
export interface Judgement {
  ruling: Ruling;
  policyHash: string;
  sums?: JsonObject;
}

export interface Admission extends Judgement {
  origin: Origin;
  proposal: Proposal;
  /** The request's own limit, which can only shorten the rule's. */
  expiresAfterMs?: number;
}

/** Brings a call into being: denied, cleared, or waiting for its first stage. */
export function admit(admission: Admission, roster: Roster, now: Instant): Change {
  const { origin, proposal, ruling, policyHash, sums, expiresAfterMs = Infinity } = admission;
  const { agent, tool, tenant, user, runId, reason } = origin;
  const { args, summary, facts } = proposal;
  const call: Call = {
    ...origin,
    ...proposal,
    requestedArgs: args,
    requestedFingerprint: proposal.fingerprint,
    revision: 1,
    revisions: [],
    policyHash,
    decisions: [],
    state: { status: 'approved', since: now },
    createdAt: now,
    expiresAt: ruling.kind === 'deny' ? undefined : now + Math.min(ruling.expiresAfterMs, expiresAfterMs),
  };
  const detail = { args, summary, reason, facts, sums };
  return andThen(
    change(call, { type: 'call.submitted', agent, tool, tenant, user, runId, policyHash, detail }),
    (submitted) => followRuling(submitted, admission, roster, now),
  );
}

/** Sets a revision that has no votes yet on the path that the policy chose for it. */
export function followRuling(
  previous: Call,
  { ruling, policyHash }: Judgement,
  roster: Roster,
  now: Instant,
): Change {
  const call: Call = { ...previous, rule: ruling.rule, policyHash, review: undefined };
  const { revision } = call;
  if (ruling.kind === 'deny') return endDenied(call, ruling, now);
  if (ruling.kind === 'allow') {
    return change(
      { ...call, state: { status: 'approved', since: now } },
      { type: 'call.allowed', rule: ruling.rule, revision, policyHash },
    );
  }

  const { rule, why, stages, editable } = ruling;
  const reviewed: Call = { ...call, review: { why, stages, editable, escalated: [] } };
  if (stages.length === 0 || !isReachable(reviewed, roster)) {
    return endDenied(call, deny('no_approvers', 'Too few people are eligible to approve it.', rule), now);
  }
  return andThen(change(reviewed, { type: 'review.opened', rule, revision, policyHash, stages }), (opened) =>
    openStage(opened, 0, roster, now),
  );
}

export function openStage(call: Call, stage: number, roster: Roster, now: Instant): Change {
  const state: Pending = { status: 'pending', stage, openedAt: now, asked: [] };
  return ask({ ...call, state }, 'stage.opened', candidates(call, stage, roster));
}
