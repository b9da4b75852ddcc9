import type { Verdict } from '../contract/call.ts';
import { Refusal } from '../contract/errors.ts';
import { type JsonObject, sameJson } from '../contract/json.ts';
import { type Judgement, openStage } from './admit.ts';
import {
  type Authentication,
  type Call,
  type Channel,
  hasEnded,
  type Instant,
  isPending,
  type Proposal,
} from './call.ts';
import { andThen, type Change, change, end, refuse } from './change.ts';
import { eligible, hasApproved, isReachable, seatsLeft } from './review.ts';
import { revise } from './revise.ts';
import type { Roster } from './roster.ts';

/** A person's answer to one revision. */
export interface Ballot {
  person: string;
  verdict: Verdict;
  revision: number;
  comment?: string;
  channel: Channel;
  authentication: Authentication;
}

/** Edited arguments that have been through the schema and the policy again. */
export interface Edit extends Judgement {
  proposal: Proposal;
  /** Watched facts have changed since its author was shown them, so the edit is no vote. */
  factsMoved?: boolean;
}

export function decide(
  call: Call,
  { ballot, edit }: { ballot: Ballot; edit?: Edit | Refusal },
  roster: Roster,
  now: Instant,
): Change {
  const refusal = objection(call, ballot, roster) ?? (edit ? undefined : stranding(call, ballot, roster));
  if (refusal) return refuseBallot(call, ballot, refusal);
  if (edit instanceof Refusal) return refuseBallot(call, ballot, edit);
  return edit ? applyEdit(call, ballot, edit, roster, now) : count(call, ballot, roster, now);
}

/** Why this person may not cast this ballot now, if they may not. */
export function objection(call: Call, ballot: Ballot, roster: Roster): Refusal | undefined {
  if (!isPending(call)) {
    const status = call.state.status;
    return new Refusal(
      'not_pending',
      `This call is ${hasEnded(call) ? `over: its status is ${status}` : `already ${status}`}.`,
    );
  }
  if (ballot.revision !== call.revision) {
    return new Refusal(
      'stale_revision',
      `You answered revision ${ballot.revision}, but the call is at revision ${call.revision}. Look at it again.`,
    );
  }
  if (ballot.verdict === 'approve' && hasApproved(call, ballot.person)) {
    return new Refusal(
      'already_approved',
      'You have already approved this revision, and a person counts once.',
    );
  }
  const { stage } = call.state;
  if (!eligible(call, stage, roster).some(({ name }) => name === ballot.person)) {
    return roster.identify(call.user)?.name === ballot.person
      ? new Refusal('self_approval', 'This call was made on your behalf, so someone else has to decide it.')
      : new Refusal(
          'not_eligible',
          'You are not among the people who may decide this call at its current stage.',
        );
  }
  if (ballot.authentication === 'link' && call.review.stages[stage]?.requireSignIn) {
    return new Refusal('sign_in_required', 'A review link is not enough for this stage. Sign in to decide.');
  }
  return undefined;
}

/** Refuses the approval that would use up someone whom a later stage cannot do without. */
export function stranding(call: Call, ballot: Ballot, roster: Roster): Refusal | undefined {
  if (ballot.verdict === 'reject' || !isReachable(call, roster)) return undefined;
  if (isReachable(record(call, ballot, roster, 0).call, roster)) return undefined;
  return new Refusal(
    'needed_later',
    'A later stage cannot be completed without you, and a person counts once. Someone else has to approve this stage; you will be asked again.',
  );
}

/** The fields that really change, provided that the rule lets an approver change them so. */
export function editedFields(call: Call, fields: JsonObject): JsonObject {
  const editable = new Map(Object.entries(call.review?.editable ?? {}));
  const changed = Object.entries(fields).filter(([field, value]) => !sameJson(value, call.args[field]));
  for (const [field, value] of changed) {
    const [freedom, current] = [editable.get(field), call.args[field]];
    if (!freedom)
      throw new Refusal('not_editable', `The rule does not let approvers edit ${JSON.stringify(field)}.`);
    if (
      freedom === 'decrease' &&
      !(typeof value === 'number' && typeof current === 'number' && value < current)
    ) {
      throw new Refusal('not_editable', `"${field}" can only be lowered from ${JSON.stringify(current)}.`);
    }
  }
  return Object.fromEntries(changed);
}

function applyEdit(call: Call, ballot: Ballot, edit: Edit, roster: Roster, now: Instant): Change {
  const revised = revise(
    call,
    { ...edit, cause: 'edit', by: ballot.person, comment: ballot.comment },
    roster,
    now,
  );
  if (hasEnded(revised.call)) {
    const why = `The edit was not made, and the call is unchanged. ${revised.call.state.note}`;
    return refuseBallot(call, ballot, new Refusal('edit_denied', why));
  }
  const renewed = { ...ballot, revision: revised.call.revision };
  return andThen(revised, (edited) => {
    if (!isPending(edited)) return record(edited, renewed, roster, now);
    const counts =
      !edit.factsMoved && !objection(edited, renewed, roster) && !stranding(edited, renewed, roster);
    return counts ? count(edited, renewed, roster, now) : change(edited);
  });
}

function count(call: Call, ballot: Ballot, roster: Roster, now: Instant): Change {
  return andThen(record(call, ballot, roster, now), (decided) => {
    if (ballot.verdict === 'reject') {
      return end(
        decided,
        { status: 'rejected', reason: 'rejected', by: ballot.person, note: ballot.comment },
        now,
      );
    }
    if (!isPending(decided) || seatsLeft(decided, decided.state.stage) > 0) return change(decided);
    const next = decided.state.stage + 1;
    if (next < decided.review.stages.length) return openStage(decided, next, roster, now);
    return change(
      { ...decided, state: { status: 'approved', since: now } },
      { type: 'call.approved', revision: decided.revision },
    );
  });
}

function record(call: Call, ballot: Ballot, roster: Roster, now: Instant): Change {
  const { comment, ...cast } = ballot;
  const { rule, policyHash, summary, facts } = call;
  const stage = isPending(call) ? call.state.stage : undefined;
  const groups = roster.person(ballot.person)?.groups ?? [];
  return change(
    { ...call, decisions: [...call.decisions, { ...ballot, stage, at: now }] },
    {
      type: 'decision.recorded',
      ...cast,
      stage,
      groups,
      rule,
      policyHash,
      detail: { comment, summary, facts },
    },
  );
}

function refuseBallot(call: Call, { comment: _, ...cast }: Ballot, refusal: Refusal): Change {
  return refuse(call, refusal, { type: 'decision.refused', ...cast, code: refusal.code });
}
