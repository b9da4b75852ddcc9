import { type Call, hasEnded, isApproved } from '../core/call.ts';
import { dueAt } from '../core/clock.ts';
import type { Store } from './store.ts';
import { SWEEP_GRACE_MS } from './sweep.ts';
import type { Db, Tables } from './tables.ts';
import { retag } from './tags.ts';
import { closeTerms } from './terms.ts';

export function toCall({ document }: { document: string }): Call {
  return JSON.parse(document);
}

export async function readCall(db: Db, id: string): Promise<Call | undefined> {
  const row = await db.selectFrom('calls').select('document').where('id', '=', id).executeTakeFirst();
  return row && toCall(row);
}

/** Reads a call, and keeps everyone else from changing it until the transaction ends. */
export async function lockCall(db: Db, dialect: Store['dialect'], id: string): Promise<Call | undefined> {
  const query = db.selectFrom('calls').select('document').where('id', '=', id);
  const row = await (dialect === 'postgres' ? query.forNoKeyUpdate() : query).executeTakeFirst();
  return row && toCall(row);
}

/** Writes a call, and keeps all that is derived from it in step. */
export async function saveCall(db: Db, before: Call | undefined, call: Call): Promise<void> {
  const { id, agent, tenant, tool, effect } = call;
  if (before) {
    await db.updateTable('calls').set(changingColumns(call)).where('id', '=', id).execute();
  } else {
    const requested_fingerprint = effect === 'read' ? null : call.requestedFingerprint;
    await db
      .insertInto('calls')
      .values({
        id,
        agent,
        tenant,
        tool,
        effect,
        requested_fingerprint,
        created_at: call.createdAt,
        ...changingColumns(call),
      })
      .execute();
  }
  await retag(db, before, call);
  if (before && hasEnded(call) && call.state.status !== before.state.status) await closeTerms(db, call);
}

export async function countOpen(db: Db, agent: string): Promise<number> {
  const { open } = await db
    .selectFrom('calls')
    .select((eb) => eb.fn.countAll<number>().as('open'))
    .where('agent', '=', agent)
    .where('ended_at', 'is', null)
    .executeTakeFirstOrThrow();
  return open;
}

export async function heldCallIds(db: Db, kind: 'pause' | 'hold'): Promise<string[]> {
  const rows = await db
    .selectFrom('calls')
    .select('id')
    .where('status', '=', 'approved')
    .where('held_by', '=', kind)
    .orderBy('created_at')
    .execute();
  return rows.map(({ id }) => id);
}

export async function endedAmong(db: Db, ids: string[]): Promise<string[]> {
  const rows = await db
    .selectFrom('calls')
    .select('id')
    .where('id', 'in', ids)
    .where('ended_at', 'is not', null)
    .execute();
  return rows.map(({ id }) => id);
}

type Fixed = 'id' | 'agent' | 'tenant' | 'tool' | 'effect' | 'requested_fingerprint' | 'created_at';

function changingColumns(call: Call): Omit<Tables['calls'], Fixed> {
  const due = dueAt(call);
  const edited = call.effect !== 'read' && call.fingerprint !== call.requestedFingerprint;
  return {
    status: call.state.status,
    // A call that its caller runs keeps no place in a queue, since nothing here can make it start.
    held_by: (isApproved(call) && call.runBy === 'holdpoint' && call.state.held?.by.kind) || null,
    subject_key: call.subjectKey ?? null,
    fingerprint: edited ? call.fingerprint : null,
    started_at: call.startedAt ?? null,
    ended_at: hasEnded(call) ? call.state.at : null,
    due_at: due ?? null,
    sweep_at: due === undefined ? null : due + SWEEP_GRACE_MS,
    document: JSON.stringify(call),
  };
}
