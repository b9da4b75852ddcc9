import type { Instant } from '../core/call.ts';
import { readMeta, writeMeta } from './meta.ts';
import type { Db } from './tables.ts';

export async function activePolicyHash(db: Db): Promise<string | null> {
  return (await readMeta(db, 'active_policy')) ?? null;
}

/** The source as JSON. */
export async function policySource(db: Db, hash: string): Promise<string> {
  return (await db.selectFrom('policies').select('source').where('hash', '=', hash).executeTakeFirstOrThrow())
    .source;
}

export async function makeActive(db: Db, hash: string, source: string, now: Instant): Promise<void> {
  await db
    .insertInto('policies')
    .values({ hash, source, loaded_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await writeMeta(db, 'active_policy', hash);
}
