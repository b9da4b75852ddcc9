import type { Instant } from '../core/call.ts';
import type { Policy } from '../policy/policy.ts';
import type { Total } from '../policy/totals.ts';
import { appendEvents } from '../store/events.ts';
import { readMeta, writeMeta } from '../store/meta.ts';
import { makeActive } from '../store/policies.ts';
import type { Db } from '../store/tables.ts';
import { addEntries, callsToCount } from '../store/terms.ts';
import type { Gate } from './gate.ts';
import { entryFor, storedQuestion } from './judge.ts';
import { releaseHeld } from './pause.ts';
import { endSessionsOfLeavers } from './sessions.ts';
import { rescueStranded } from './stranded.ts';

/** Makes a policy the active one for every process. Resolves to whether that changed anything. */
export async function activate(gate: Gate, policy: Policy): Promise<boolean> {
  const changed = await gate.store.transaction({ everything: true }, async (db) => {
    const { now, policyHash } = await gate.store.moment(db);
    const counted: string[] = JSON.parse((await readMeta(db, 'active_totals')) ?? '[]');
    const fresh = policy.totals.filter((total) => !counted.includes(coverageOf(total)));
    if (policyHash === policy.hash && fresh.length === 0) return false;

    for (const total of fresh) await countPastCalls(gate, db, policy, total, now);
    await writeMeta(db, 'active_totals', JSON.stringify(policy.totals.map(coverageOf)));
    await makeActive(db, policy.hash, JSON.stringify(policy.source), now);
    await appendEvents(db, null, [{ type: 'policy.activated', policyHash: policy.hash }], now);
    await endSessionsOfLeavers(db, policy.roster, now);
    return true;
  });
  await gate.rulebook.active();
  if (changed) await releaseHeld(gate, 'hold');
  // Also if nothing changed, since the process that made the change may have died before it got here.
  await rescueStranded(gate);
  return changed;
}

/** A glob can come to cover another tool while its total stays the same. */
function coverageOf({ definition, tools }: Total): string {
  return definition + [...tools].join();
}

/** A new or edited total starts from what has already happened, so that editing a limit never resets it. */
async function countPastCalls(gate: Gate, db: Db, policy: Policy, total: Total, now: Instant): Promise<void> {
  for await (const calls of callsToCount(db, [...total.tools], now - total.windowMs)) {
    const entries = calls.flatMap((call) => {
      const terms = policy.terms({ ...storedQuestion(gate, call), now: call.createdAt }, [total]);
      return Array.isArray(terms)
        ? terms.map((term) => ({ ...entryFor(gate, call.tenant, term), call }))
        : [];
    });
    await addEntries(db, entries);
  }
}
