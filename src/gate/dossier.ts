import type { DeliveryView } from '../contract/call.ts';
import type { Refusal } from '../contract/errors.ts';
import type { Json } from '../contract/json.ts';
import { type Call, hasEnded, isUnstarted } from '../core/call.ts';
import { advance } from '../core/clock.ts';
import { type Ballot, objection, stranding } from '../core/decide.ts';
import { awaited } from '../core/review.ts';
import type { Roster } from '../core/roster.ts';
import { choicesFor } from '../tools/schema.ts';
import { mayCancel } from './cancel.ts';
import type { Gate } from './gate.ts';
import { isAdmin, type PersonPrincipal, visibleCall } from './principal.ts';
import { deliveriesFor, neighboursOf } from './read.ts';

/** A call, and what one person could do about it. It is advice for a page: each command checks again. */
export interface Dossier {
  call: Call;
  /** Who it is waiting for. */
  awaited: string[];
  /** Why this person's approval or rejection would be refused, if it would. */
  objections: { approve?: Refusal; reject?: Refusal };
  /** The values that an argument can have, if they can be listed. */
  choicesFor(field: string): Json[] | undefined;
  mayCancel: boolean;
  maySettle: boolean;
  neighbours: Awaited<ReturnType<typeof neighboursOf>>;
  deliveries: DeliveryView[];
}

export async function dossierOf(gate: Gate, principal: PersonPrincipal, callId: string): Promise<Dossier> {
  const { roster } = gate.rulebook.latest;
  const call = withDeadline(await visibleCall(gate, principal, callId), roster);
  const { person, channel, authentication } = principal;
  const cast = { person: person.name, revision: call.revision, channel, authentication };
  const objectionTo = (ballot: Ballot): Refusal | undefined =>
    objection(call, ballot, roster) ?? stranding(call, ballot, roster);
  return {
    call,
    awaited: awaited(call, roster),
    objections: {
      approve: objectionTo({ ...cast, verdict: 'approve' }),
      reject: objectionTo({ ...cast, verdict: 'reject' }),
    },
    choicesFor: (field) => choicesFor(gate.tools.get(call.tool)?.inputSchema ?? {}, field),
    mayCancel: isUnstarted(call) && mayCancel(gate, principal, call),
    maySettle: call.state.status === 'unknown' && isAdmin(principal),
    neighbours: await neighboursOf(gate, principal, callId),
    deliveries: await deliveriesFor(gate, principal, callId),
  };
}

/** A call past its deadline is shown as expired, even while no worker is there to record it. */
function withDeadline(call: Call, roster: Roster): Call {
  const advanced = isUnstarted(call) ? advance(call, roster, Date.now()).call : call;
  return hasEnded(advanced) ? advanced : call;
}
