import { type Call, isPending } from '../core/call.ts';
import { isReachable } from '../core/review.ts';
import { searchCalls } from '../store/search.ts';
import { entriesOf } from '../store/terms.ts';
import { withCall } from './commit.ts';
import type { Gate } from './gate.ts';
import { docketFor, judge, questionOf } from './judge.ts';
import { argumentsOf } from './proposal.ts';

const PAGE = 500;

/**
 * A waiting call meets a new policy just before it runs. One whose approvers have left would never
 * get that far, so it is put to the new policy's people now.
 */
export async function rescueStranded(gate: Gate): Promise<void> {
  const page = (after?: { rank: number; id: string }): ReturnType<typeof searchCalls> =>
    searchCalls(gate.store.db, { status: 'pending' }, PAGE, after);
  for (let found = await page(); found.length > 0; found = await page(found.at(-1))) {
    for (const { call } of found)
      if (!isReachable(call, gate.rulebook.latest.roster)) await rescue(gate, call);
  }
}

async function rescue(gate: Gate, seen: Call): Promise<void> {
  const { call } = await gate.rulebook.under((policy) =>
    withCall(gate, seen.id, { policy }, async (tx, current) => {
      const question = questionOf(current, argumentsOf(gate, current).real, current.facts);
      const docket = docketFor(gate, policy, question, current.createdAt, policy.forbids(current));
      return tx.apply(current, {
        type: 'reassign',
        judgement: await judge(tx, current.id, docket, await entriesOf(tx.db, current.id)),
      });
    }),
  );
  if (isPending(call) && call.revision === seen.revision) {
    gate.log.error(
      { callId: call.id },
      'too few people are left to approve a waiting call: add them to the policy, or cancel it',
    );
  }
}
