import { Refusal } from '../contract/errors.ts';
import type { Json } from '../contract/json.ts';
import type { Judgement } from './admit.ts';
import {
  type Hindrance,
  type Outcome,
  recordOutcome,
  recordSighting,
  renewLease,
  retry,
  type Sighting,
} from './attempt.ts';
import { type Call, type Instant, isApproved, isPending, isUnstarted, type Obstacle } from './call.ts';
import { andThen, type Change, change, end, endDenied, refuse } from './change.ts';
import { clear, type Finding, hold, release } from './clear.ts';
import { advance } from './clock.ts';
import { type Ballot, decide, type Edit } from './decide.ts';
import { reassign } from './reassign.ts';
import type { Roster } from './roster.ts';
import type { Denial } from './ruling.ts';

export type Command =
  | { type: 'advance' }
  | { type: 'decide'; ballot: Ballot; edit?: Edit | Refusal }
  | { type: 'cancel'; by: string; comment?: string }
  | { type: 'supersede'; by: string }
  | { type: 'clear'; finding: Finding }
  | { type: 'deny'; denial: Denial; policyHash: string }
  | { type: 'hold'; by: Obstacle }
  | { type: 'release' }
  | { type: 'reassign'; judgement: Judgement }
  | ({ type: 'retry' } & Hindrance)
  | { type: 'noteReach'; reached: boolean }
  | Settle
  | News;

interface Settle {
  type: 'settle';
  by: string;
  status: 'succeeded' | 'failed';
  result?: Json;
  resultTruncated?: boolean;
  comment?: string;
}

/** Word from an attempt or from the outside world. */
type News =
  | { type: 'renewLease'; attempt: number }
  | { type: 'recordOutcome'; attempt: number; outcome: Outcome }
  | { type: 'recordSighting'; sighting: Sighting };

/** Every change to a call after its admission. Pure: the caller brings the roster and the time. */
export function transition(call: Call, command: Command, roster: Roster, now: Instant): Change {
  // News counts even if it is a little late. All else meets the call as time has left it, so that
  // the deadline holds whether or not a timer has fired.
  switch (command.type) {
    case 'renewLease':
      return renewLease(call, command.attempt, now);
    case 'recordOutcome':
      return recordOutcome(call, command.attempt, command.outcome, now);
    case 'recordSighting':
      return recordSighting(call, command.sighting, now);
    default:
      return andThen(advance(call, roster, now), (current) => obey(current, command, roster, now));
  }
}

function obey(call: Call, command: Exclude<Command, News>, roster: Roster, now: Instant): Change {
  switch (command.type) {
    case 'advance':
      return change(call);
    case 'decide':
      return decide(call, command, roster, now);
    case 'cancel':
      return cancel(call, command.by, command.comment, now);
    case 'supersede':
      return isUnstarted(call)
        ? end(call, { status: 'cancelled', reason: 'superseded', by: command.by }, now)
        : change(call);
    case 'clear':
      return clear(call, command.finding, roster, now);
    case 'deny':
      return isApproved(call)
        ? endDenied({ ...call, policyHash: command.policyHash }, command.denial, now)
        : change(call);
    case 'hold':
      return hold(call, command.by, now);
    case 'release':
      return release(call, now);
    case 'retry':
      return retry(call, now, command);
    case 'reassign':
      return reassign(call, command.judgement, roster, now);
    case 'noteReach':
      return noteReach(call, command.reached);
    case 'settle':
      return settle(call, command, now);
  }
}

function cancel(call: Call, by: string, note: string | undefined, now: Instant): Change {
  if (isUnstarted(call)) return end(call, { status: 'cancelled', reason: 'cancelled', by, note }, now);
  const { status } = call.state;
  // A client that lost the first answer asks again.
  if (status === 'cancelled') return change(call);
  return refuse(
    call,
    new Refusal('not_cancellable', `The call's status is ${status}, so it cannot be cancelled.`),
  );
}

function settle(call: Call, { type: _, comment, ...ending }: Settle, now: Instant): Change {
  if (call.state.status === 'unknown') return end(call, { ...ending, reason: 'settled', note: comment }, now);
  return refuse(
    call,
    new Refusal('not_unknown', `The call's status is ${call.state.status}, so there is nothing to settle.`),
  );
}

function noteReach(call: Call, reached: boolean): Change {
  if (!isPending(call) || reached === !call.state.unreached) return change(call);
  return change(
    { ...call, state: { ...call.state, unreached: !reached } },
    { type: reached ? 'stage.reached' : 'stage.unreached', stage: call.state.stage },
  );
}
