import type { CallView, DeliveryView, ToolView } from '../contract/call.ts';
import { type Approved, type Call, type CallIn, hasEnded, isApproved } from '../core/call.ts';
import { viewOf } from '../core/view.ts';
import { deliveriesOf } from '../store/deliveries.ts';
import { eventsOf } from '../store/events.ts';
import { callsOnSubject } from '../store/subjects.ts';
import type { Gate } from './gate.ts';
import { asAgent, asPerson, type Principal, visibleCall } from './principal.ts';

const NEIGHBOURS = 10;
const HELD_WAIT_MS = 1000;

/** Resolves when the call has ended or is its caller's to claim, or else when the time or the request is over. */
export async function awaitCall(
  gate: Gate,
  principal: Principal,
  callId: string,
  { waitMs, signal }: { waitMs: number; signal?: AbortSignal },
): Promise<Call> {
  if (waitMs <= 0) return visibleCall(gate, principal, callId);
  let over = false;
  let look = (): void => {};
  const stop = (): void => {
    over = true;
    look();
  };
  const unwatch = gate.waiters.watch(callId, () => look());
  const timer = setTimeout(stop, waitMs);
  signal?.addEventListener('abort', stop);
  try {
    for (;;) {
      // Armed before the read, so that a change during the read is not missed.
      const changed = new Promise<void>((resolve) => {
        look = resolve;
      });
      const call = await visibleCall(gate, principal, callId);
      if (over || signal?.aborted || gate.waiters.closing || needsNoWait(call)) return call;
      // Only a claim finds out whether a caller's call is still held, so its caller is sent to try, but not at once.
      if (isClaimable(call)) setTimeout(stop, HELD_WAIT_MS).unref();
      await changed;
    }
  } finally {
    unwatch();
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  }
}

export function needsNoWait(call: Call): boolean {
  return hasEnded(call) || (isClaimable(call) && !call.state.held);
}

function isClaimable(call: Call): call is CallIn<Approved> {
  return call.runBy === 'caller' && isApproved(call);
}

/** A call that the principal can see, as the wire carries it. People are also given the facts. */
export function viewFor(principal: Principal, call: Call): CallView {
  return principal.kind === 'person' ? { ...viewOf(call), facts: call.facts } : viewOf(call);
}

export async function eventsFor(
  gate: Gate,
  principal: Principal,
  callId: string,
): ReturnType<typeof eventsOf> {
  await visibleCall(gate, asPerson(principal), callId);
  return eventsOf(gate.store.db, callId);
}

export async function deliveriesFor(
  gate: Gate,
  principal: Principal,
  callId: string,
): Promise<DeliveryView[]> {
  await visibleCall(gate, asPerson(principal), callId);
  const deliveries = await deliveriesOf(gate.store.db, callId);
  return deliveries.map(({ id, notice: { channel, kind, to }, status, attempts, error }) => ({
    id,
    channel,
    kind,
    to,
    status,
    attempts,
    error,
  }));
}

/** What else has been done to the subject of a call that this person can see: one line for each call. */
export async function neighboursOf(
  gate: Gate,
  principal: Principal,
  callId: string,
): Promise<Pick<CallView, 'id' | 'tool' | 'summary' | 'status' | 'createdAt'>[]> {
  const call = await visibleCall(gate, asPerson(principal), callId);
  return (await callsOnSubject(gate.store.db, call, NEIGHBOURS))
    .map((other) => viewOf(other))
    .map(({ id, tool, summary, status, createdAt }) => ({ id, tool, summary, status, createdAt }));
}

export function toolsFor(gate: Gate, principal: Principal): ToolView[] {
  const agent = asAgent(principal);
  return [...gate.tools.values()]
    .filter(({ name }) => agent.tools.has(name))
    .map(({ name, description, effect, runBy, idempotent, inputSchema }) => ({
      name,
      description,
      effect,
      runBy,
      idempotent,
      inputSchema,
    }));
}
