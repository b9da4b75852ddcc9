import type { Call, CallIn, Ended, Instant } from '../core/call.ts';
import { hasEnded } from '../core/call.ts';
import type { Db } from './tables.ts';

const ALWAYS = Number.MAX_SAFE_INTEGER;
const NEVER = -ALWAYS;

/** What one call adds to one bucket: a total, a tenant and the values that it is grouped by. */
export interface Entry {
  bucket: string;
  amount: number;
}

/** An entry that is stored. Ids rise in the order in which entries joined their bucket. */
export interface StoredEntry extends Entry {
  id: number;
}

export function entriesOf(db: Db, callId: string): Promise<StoredEntry[]> {
  return db.selectFrom('terms').select(['id', 'bucket', 'amount']).where('call_id', '=', callId).execute();
}

/** What other calls have put in a bucket since a time; with `before`, only those that joined it earlier. */
export async function sumOfOthers(
  db: Db,
  {
    bucket,
    callId,
    since,
    before = ALWAYS,
  }: { bucket: string; callId: string; since: Instant; before?: number },
): Promise<number> {
  const { sum } = await db
    .selectFrom('terms')
    .select((eb) => eb.fn.sum<number | null>('amount').as('sum'))
    .where('bucket', '=', bucket)
    .where('counts_at', '>', since)
    .where('call_id', '!=', callId)
    .where('id', '<', before)
    .executeTakeFirstOrThrow();
  return sum ?? 0;
}

export async function addEntries(db: Db, entries: readonly (Entry & { call: Call })[]): Promise<void> {
  if (entries.length === 0) return;
  await db
    .insertInto('terms')
    .values(
      entries.map(({ bucket, amount, call }) => ({
        bucket,
        amount,
        call_id: call.id,
        counts_at: countsAt(call),
      })),
    )
    .onConflict((conflict) =>
      conflict.columns(['call_id', 'bucket']).doUpdateSet((eb) => ({ amount: eb.ref('excluded.amount') })),
    )
    .execute();
}

export async function removeEntries(db: Db, entries: readonly StoredEntry[]): Promise<void> {
  const ids = entries.map(({ id }) => id);
  if (ids.length) await db.deleteFrom('terms').where('id', 'in', ids).execute();
}

export async function closeTerms(db: Db, call: CallIn<Ended>): Promise<void> {
  await db
    .updateTable('terms')
    .set({ counts_at: countsAt(call) })
    .where('call_id', '=', call.id)
    .execute();
}

/** Calls that a total over these tools has to count, in order of admission, a page at a time. */
export async function* callsToCount(db: Db, tools: string[], since: Instant): AsyncGenerator<Call[]> {
  const found = await db
    .selectFrom('calls')
    .select('id')
    .where('tool', 'in', tools)
    .where((eb) =>
      eb.or([
        eb('ended_at', 'is', null),
        eb('status', '=', 'unknown'),
        eb.and([eb('status', '=', 'succeeded'), eb('ended_at', '>', since)]),
      ]),
    )
    .execute();
  for (const ids = found.map(({ id }) => id).sort(); ids.length > 0; ) {
    const rows = await db
      .selectFrom('calls')
      .select('document')
      .where('id', 'in', ids.splice(0, 500))
      .orderBy('id')
      .execute();
    yield rows.map(({ document }): Call => JSON.parse(document));
  }
}

/** Open and unknown calls always count, and one that ran counts from when it ended. */
function countsAt(call: Call): Instant {
  if (!hasEnded(call) || call.state.status === 'unknown') return ALWAYS;
  return call.state.status === 'succeeded' ? call.state.at : NEVER;
}
