import { MINUTE, SECOND } from '../contract/duration.ts';
import { sameJson } from '../contract/json.ts';
import type { Judgement } from './admit.ts';
import { beginAttempt } from './attempt.ts';
import {
  type Approved,
  type Call,
  type CallIn,
  type Facts,
  type Instant,
  isApproved,
  type Obstacle,
  type Revision,
  type RunTerms,
} from './call.ts';
import { type Change, change, endDenied } from './change.ts';
import { haveFactsMoved } from './differences.ts';
import { isQuorate } from './review.ts';
import { revise } from './revise.ts';
import type { Roster } from './roster.ts';
import { deny, type ReviewOrder, type Stage } from './ruling.ts';

const MOST_RETURNS = 3;

/** The world as it is at the moment before running. */
export interface Finding extends Judgement, Facts {
  summary?: string;
  /** The facts whose change asks people again. When absent, all of them. */
  watch?: readonly string[];
  obstacle?: Obstacle;
  terms: RunTerms;
}

/** The check before running. It denies the call, asks again, holds it, or claims attempt 1. */
export function clear(call: Call, finding: Finding, roster: Roster, now: Instant): Change {
  if (!isApproved(call)) return change(call);
  const { ruling, policyHash, facts, secretFacts, summary, obstacle, terms } = finding;
  if (ruling.kind === 'deny') return endDenied({ ...call, policyHash }, ruling, now);

  const cause = ruling.kind === 'review' ? whatMoved(call, ruling, finding, roster) : undefined;
  if (cause && returnsOf(call) >= MOST_RETURNS) {
    const why = `Its facts or approvers changed after approval ${MOST_RETURNS + 1} times.`;
    return endDenied({ ...call, policyHash }, deny('kept_changing', why, ruling.rule), now);
  }
  const found = { facts, secretFacts, summary };
  if (cause) return revise(call, { ...finding, cause, proposal: found }, roster, now);
  if (obstacle) return hold(call, obstacle, now);

  // Where nobody's approval is relied on, the action works from the facts that the rule saw.
  const seen = ruling.kind === 'allow' && !call.review ? found : {};
  const cleared: Call = { ...call, ...seen, rule: ruling.rule, policyHash, startedAt: now };
  return beginAttempt(cleared, { terms, startedAt: now, attempt: 0, ambiguous: false }, now, facts);
}

/** Keeps a cleared call waiting, and looks again less often the longer it has waited. */
export function hold(call: Call, by: Obstacle, now: Instant): Change {
  if (!isApproved(call)) return change(call);
  const same = sameJson(call.state.held?.by, by) ? call.state.held : undefined;
  const since = same?.since ?? now;
  // Lifting a pause releases its calls, so they have no need to look often.
  const wait = by.kind === 'pause' ? 10 * MINUTE : Math.min(Math.max((now - since) / 4, SECOND), MINUTE);
  const held: Call = {
    ...call,
    state: { ...call.state, held: { by, since, recheckAt: now + Math.round(wait) } },
  };
  return same ? change(held) : change(held, { type: 'call.held', ...by });
}

/** Has a held call checked again at once, since what held it may be gone. */
export function release(call: Call, now: Instant): Change {
  if (!isApproved(call) || !call.state.held) return change(call);
  return change({ ...call, state: { ...call.state, held: { ...call.state.held, recheckAt: now } } });
}

function returnsOf({ revisions }: Call): number {
  return revisions.filter(({ cause }) => cause !== 'edit' && cause !== 'restore').length;
}

function whatMoved(
  call: CallIn<Approved>,
  ruling: ReviewOrder,
  finding: Finding,
  roster: Roster,
): Revision['cause'] | undefined {
  if (haveFactsMoved(call, finding, finding.watch)) return 'facts';
  if (!sameJson(call.review?.stages.map(authority), ruling.stages.map(authority))) {
    return finding.policyHash === call.policyHash ? 'approvers' : 'policy';
  }
  return isQuorate(call, roster) ? undefined : 'approvers';
}

/** The part of a stage that says whose yes counts, as against how they are told. */
function authority({ from, except, need, requireSignIn, escalate }: Stage): unknown {
  return [from.toSorted(), except.toSorted(), need, requireSignIn, escalate?.to.toSorted()];
}
