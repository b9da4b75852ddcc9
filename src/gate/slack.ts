import type { Verdict } from '../contract/call.ts';
import { Refusal } from '../contract/errors.ts';
import { DOUBTS, type Doubt, doubtAbout, type SlackUser, type Ticket } from '../contract/slack.ts';
import { type Call, isPending } from '../core/call.ts';
import { change } from '../core/change.ts';
import { type Ballot, objection } from '../core/decide.ts';
import type { CallEvent } from '../core/events.ts';
import type { Roster } from '../core/roster.ts';
import { readCall } from '../store/calls.ts';
import { noSuchCall, withCall } from './commit.ts';
import type { Gate } from './gate.ts';
import type { PersonPrincipal } from './principal.ts';

/** Whoever pressed a button, as Slack describes them, and the workspace that the app belongs to. */
export interface Clicker {
  id: string;
  user: SlackUser;
  workspace: string;
}

export interface Admission {
  principal: PersonPrincipal;
  call: Call;
}

const VIA_SLACK = { channel: 'slack', authentication: 'slack' } as const;

/**
 * The person behind a Slack account, and the call, if they could decide it now. Anyone else is recorded
 * on the call and refused, before a dialog shows them anything. The decision itself is judged again.
 */
export async function admitClicker(
  gate: Gate,
  clicker: Clicker,
  ticket: Ticket,
  verdict: Verdict,
): Promise<Admission> {
  const { roster } = await gate.rulebook.active();
  const call = await readCall(gate.store.db, ticket.callId);
  if (!call) throw noSuchCall();
  const cast = { ...VIA_SLACK, verdict, revision: ticket.revision };

  const email = clicker.user.profile?.email?.toLowerCase();
  const doubt = doubtAbout(clicker.user, clicker.workspace);
  const person = roster.people.find((candidate) => candidate.email === email);
  if (doubt || !person) {
    const stranger = doubt ?? 'not_in_policy';
    const who = { person: `slack:${clicker.id}`, stranger, detail: { email } } as const;
    return turnAway(gate, call, strangerRefusal(doubt), { ...cast, ...who });
  }

  const ballot = { ...cast, person: person.name };
  const refusal = person.tenants.includes(call.tenant)
    ? obstacle(call, ticket, ballot, roster)
    : noSuchCall();
  if (refusal) return turnAway(gate, call, refusal, ballot);
  return { principal: { kind: 'person', person, ...VIA_SLACK }, call };
}

/** A click belongs to its stage, so that one which was refused cannot be played again at a later one. */
function obstacle(call: Call, { stage }: Ticket, ballot: Ballot, roster: Roster): Refusal | undefined {
  const refusal = objection(call, ballot, roster);
  if (refusal || !isPending(call) || call.state.stage === stage) return refusal;
  return new Refusal(
    'stale_revision',
    'This card is for an earlier stage. Use the newer one, or the full page.',
  );
}

function strangerRefusal(doubt: Doubt | undefined): Refusal {
  const why = doubt ? DOUBTS[doubt] : "has an email address that is nobody's in Holdpoint's policy";
  return new Refusal('not_eligible', `Your Slack account ${why}, so it cannot decide calls.`);
}

type Refused = Omit<Extract<CallEvent, { type: 'decision.refused' }>, 'type' | 'code'>;

async function turnAway(gate: Gate, { id }: Call, refusal: Refusal, refused: Refused): Promise<never> {
  const event = { type: 'decision.refused', ...refused, code: refusal.code } as const;
  await withCall(gate, id, {}, (tx, call) => tx.save(call, change(call, event)));
  throw refusal;
}
