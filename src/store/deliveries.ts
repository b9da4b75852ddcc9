import type { Instant } from '../core/call.ts';
import type { Delivery, Notice } from '../core/notices.ts';
import { newId } from './ids.ts';
import { SWEEP_GRACE_MS } from './sweep.ts';
import type { Db } from './tables.ts';

const ROWS_PER_INSERT = 500;

export async function queueDeliveries(
  db: Db,
  callId: string,
  notices: Notice[],
  now: Instant,
): Promise<void> {
  const rows = notices.map((notice) => {
    const delivery: Delivery = {
      id: newId('msg'),
      callId,
      notice,
      status: 'queued',
      attempts: 0,
      queuedAt: now,
    };
    const { id, status } = delivery;
    return {
      id,
      call_id: callId,
      status,
      queued_at: now,
      sweep_at: now + SWEEP_GRACE_MS,
      document: JSON.stringify(delivery),
    };
  });
  while (rows.length) await db.insertInto('deliveries').values(rows.splice(0, ROWS_PER_INSERT)).execute();
}

/** Oldest first. */
export async function deliveriesOf(db: Db, callId: string): Promise<Delivery[]> {
  const rows = await db
    .selectFrom('deliveries')
    .select('document')
    .where('call_id', '=', callId)
    .orderBy('id')
    .execute();
  return rows.map(({ document }) => JSON.parse(document));
}

export async function queuedDeliveryIds(db: Db, callId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('deliveries')
    .select('id')
    .where('call_id', '=', callId)
    .where('status', '=', 'queued')
    .orderBy('id')
    .execute();
  return rows.map(({ id }) => id);
}

export async function saveDelivery(db: Db, delivery: Delivery): Promise<void> {
  const { id, status } = delivery;
  await db
    .updateTable('deliveries')
    .set({ status, document: JSON.stringify(delivery), ...(status === 'queued' ? {} : { sweep_at: null }) })
    .where('id', '=', id)
    .execute();
}
