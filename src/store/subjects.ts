import type { Call, Instant } from '../core/call.ts';
import { toCall } from './calls.ts';
import type { Db } from './tables.ts';

/** Whether another call on this call's subject is running, unknown, or ahead of it in the queue. */
export async function isSubjectTaken(db: Db, call: Call): Promise<boolean> {
  if (!call.subjectKey) return false;
  const other = await db
    .selectFrom('calls')
    .select('id')
    .where('subject_key', '=', call.subjectKey)
    .where('status', 'in', ['running', 'unknown', 'approved'])
    .where('id', '!=', call.id)
    .where((eb) =>
      eb.or([
        eb('status', '!=', 'approved'),
        eb.and([eb('held_by', '=', 'subject'), eb('id', '<', call.id)]),
      ]),
    )
    .limit(1)
    .executeTakeFirst();
  return other !== undefined;
}

export async function nextInQueue(db: Db, subjectKey: string): Promise<string | undefined> {
  const row = await db
    .selectFrom('calls')
    .select('id')
    .where('subject_key', '=', subjectKey)
    .where('status', '=', 'approved')
    .where('held_by', '=', 'subject')
    .orderBy('id')
    .limit(1)
    .executeTakeFirst();
  return row?.id;
}

/** The unstarted calls that a newer one of the same agent and tool on this subject replaces. */
export async function supersededIds(
  db: Db,
  { subjectKey, agent, tool }: Pick<Call, 'subjectKey' | 'agent' | 'tool'>,
): Promise<string[]> {
  if (!subjectKey) return [];
  const rows = await db
    .selectFrom('calls')
    .select('id')
    .where('subject_key', '=', subjectKey)
    .where('status', 'in', ['pending', 'approved'])
    .where('agent', '=', agent)
    .where('tool', '=', tool)
    .execute();
  return rows.map(({ id }) => id).sort();
}

/** Whether another write on this call's subject has run since that time. */
export async function subjectMovedOn(db: Db, call: Call, since: Instant): Promise<boolean> {
  if (!call.subjectKey) return false;
  const later = await db
    .selectFrom('calls')
    .select('id')
    .where('subject_key', '=', call.subjectKey)
    .where('status', 'in', ['running', 'succeeded', 'unknown'])
    .where('effect', '!=', 'read')
    .where('id', '!=', call.id)
    .where('started_at', '>=', since)
    .limit(1)
    .executeTakeFirst();
  return later !== undefined;
}

/** The other calls on this call's subject: all open ones first, then the latest. */
export async function callsOnSubject(db: Db, call: Call, limit: number): Promise<Call[]> {
  if (!call.subjectKey) return [];
  const rows = await db
    .selectFrom('calls')
    .select('document')
    .where('subject_key', '=', call.subjectKey)
    .where('id', '!=', call.id)
    .where('effect', '!=', 'read')
    .orderBy((eb) => eb('ended_at', 'is', null), 'desc')
    .orderBy('created_at', 'desc')
    .limit(limit)
    .execute();
  return rows.map(toCall);
}
