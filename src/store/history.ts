import type { Call, Instant } from '../core/call.ts';
import { toCall } from './calls.ts';
import type { Db } from './tables.ts';

const PAGE = 500;

/** Every call since a time, in order of admission, a page at a time. */
export async function* callsSince(db: Db, since: Instant): AsyncGenerator<Call> {
  for (let [at, id] = [since, '']; ; ) {
    const rows = await db
      .selectFrom('calls')
      .select(['id', 'created_at', 'document'])
      .where((eb) => eb(eb.refTuple('created_at', 'id'), '>', eb.tuple(at, id)))
      .orderBy('created_at')
      .orderBy('id')
      .limit(PAGE)
      .execute();
    yield* rows.map(toCall);
    const last = rows[PAGE - 1];
    if (!last) return;
    [at, id] = [last.created_at, last.id];
  }
}
