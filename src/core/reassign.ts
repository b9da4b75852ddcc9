import type { Judgement } from './admit.ts';
import { type Call, type Instant, isPending } from './call.ts';
import { type Change, change, endDenied } from './change.ts';
import { ask, awaited, isReachable } from './review.ts';
import { revise } from './revise.ts';
import type { Roster } from './roster.ts';
import { deny } from './ruling.ts';

/** Whether too few of the people who know of a waiting call can still approve it. */
export function isStranded(call: Call, roster: Roster): boolean {
  if (!isPending(call)) return false;
  const { stage, asked } = call.state;
  return !isReachable(call, roster, (person, index) => index !== stage || asked.includes(person));
}

/** Finds people for a stranded call: those who have joined its stage, or else the new policy's. It never clears it. */
export function reassign(call: Call, judgement: Judgement, roster: Roster, now: Instant): Change {
  if (!isPending(call) || !isStranded(call, roster)) return change(call);
  if (isReachable(call, roster)) {
    const { asked } = call.state;
    return ask(
      call,
      'stage.joined',
      awaited(call, roster).filter((name) => !asked.includes(name)),
    );
  }

  const { ruling, policyHash } = judgement;
  if (ruling.kind !== 'review') {
    const left = deny('no_approvers', 'The people who were asked can no longer approve it.', call.rule);
    return endDenied({ ...call, policyHash }, ruling.kind === 'deny' ? ruling : left, now);
  }
  // A group that a directory sync has emptied may fill again, so that ends nothing.
  const revised = revise(call, { ...judgement, cause: 'policy', proposal: {} }, roster, now);
  return isPending(revised.call) ? revised : change(call);
}
