import { sql } from 'kysely';
import type { Call } from '../core/call.ts';
import { toCall } from './calls.ts';
import type { Db } from './tables.ts';

/** A caller's idempotency key, in its scope. */
export interface CallKey {
  agent: string;
  tenant: string;
  key: string;
}

export interface KeyBinding {
  requestFingerprint: string;
  duplicate: boolean;
  call: Call;
}

export async function readBinding(db: Db, { agent, tenant, key }: CallKey): Promise<KeyBinding | undefined> {
  const row = await db
    .selectFrom('call_keys')
    .innerJoin('calls', 'calls.id', 'call_keys.call_id')
    .select(['request_fingerprint', 'duplicate', 'document'])
    .where('call_keys.agent', '=', agent)
    .where('call_keys.tenant', '=', tenant)
    .where('key', '=', key)
    .executeTakeFirst();
  return (
    row && { requestFingerprint: row.request_fingerprint, duplicate: row.duplicate === 1, call: toCall(row) }
  );
}

export async function bindKey(
  db: Db,
  key: CallKey,
  { requestFingerprint, duplicate, call }: KeyBinding,
): Promise<void> {
  await db
    .insertInto('call_keys')
    .values({
      ...key,
      request_fingerprint: requestFingerprint,
      call_id: call.id,
      duplicate: duplicate ? 1 : 0,
    })
    .execute();
}

/** The writes, newest first, that were asked for or edited to this fingerprint and are unresolved or ended lately. */
export async function identicalCalls(db: Db, fingerprint: string, endedSince: number): Promise<Call[]> {
  // Each part is one range of an index, however often the same write was made before.
  const parts = ['requested_fingerprint', 'fingerprint'].flatMap((column) => [
    sql`${sql.ref(column)} = ${fingerprint} and status in ('pending', 'approved', 'running', 'unknown')`,
    sql`${sql.ref(column)} = ${fingerprint} and status in ('rejected', 'succeeded') and ended_at > ${endedSince}`,
  ]);
  const { rows } = await sql<{ document: string }>`${sql.join(
    parts.map((part) => sql`select document from calls where ${part}`),
    sql` union all `,
  )}`.execute(db);
  return rows.map(toCall).sort((a, b) => b.createdAt - a.createdAt);
}
