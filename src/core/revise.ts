import { type JsonObject, sameJson } from '../contract/json.ts';
import { followRuling, type Judgement } from './admit.ts';
import { type Call, type Difference, type Instant, isPending, type Proposal, type Revision } from './call.ts';
import { andThen, type Change, change } from './change.ts';
import { isReachable } from './review.ts';
import type { Roster } from './roster.ts';
import type { Stage } from './ruling.ts';

export interface Reworking extends Judgement, Pick<Revision, 'cause' | 'by' | 'comment'> {
  proposal: Partial<Proposal>;
}

/** Starts a new revision. Votes name their revision, so the earlier ones stop counting. */
export function revise(call: Call, reworking: Reworking, roster: Roster, now: Instant): Change {
  const { proposal, ruling, cause, by, comment } = reworking;
  const next: Call = { ...call, ...proposal, revision: call.revision + 1 };
  const { revision } = next;
  const [before, after] = [call.review?.stages, ruling.kind === 'review' ? ruling.stages : undefined].map(
    describeStages,
  );
  const changes = [
    ...differences('args', call.args, next.args),
    ...differences('facts', call.facts, next.facts),
    ...(before === after ? [] : [{ field: 'approvers', before, after }]),
  ];
  return andThen(
    change(
      { ...next, revisions: [...call.revisions, { revision, at: now, cause, by, comment, changes }] },
      { type: 'call.revised', revision, cause, person: by, detail: { changes, comment } },
    ),
    (revised) => followRuling(revised, reworking, roster, now),
  );
}

/** Asks other people about a call that its own can no longer approve. It never ends or clears the call. */
export function reassign(call: Call, judgement: Judgement, roster: Roster, now: Instant): Change {
  if (!isPending(call) || isReachable(call, roster)) return change(call);
  const revised = revise(call, { ...judgement, cause: 'policy', proposal: {} }, roster, now);
  return isPending(revised.call) ? revised : change(call);
}

/** The fields that differ between two objects, named under `prefix`. */
export function differences(prefix: string, before: JsonObject = {}, after: JsonObject = {}): Difference[] {
  return Object.keys({ ...before, ...after })
    .filter((key) => !sameJson(before[key], after[key]))
    .map((key) => ({ field: `${prefix}.${key}`, before: before[key], after: after[key] }));
}

export function describeStage({ need, from, except }: Stage): string {
  return `${need} of ${from.join(', ') || 'nobody'}${except.length ? ` except ${except.join(', ')}` : ''}`;
}

function describeStages(stages: Stage[] | undefined): string {
  return stages?.map(describeStage).join('; then ') ?? 'none needed';
}
