import { followRuling, type Judgement } from './admit.ts';
import type { Call, Instant, Proposal, Revision } from './call.ts';
import { andThen, type Change, change } from './change.ts';
import { differences, factDifferences } from './differences.ts';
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
    ...factDifferences(call, next),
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

export function describeStage({ need, from, except }: Stage): string {
  return `${need} of ${from.join(', ') || 'nobody'}${except.length ? ` except ${except.join(', ')}` : ''}`;
}

function describeStages(stages: Stage[] | undefined): string {
  return stages?.map(describeStage).join('; then ') ?? 'none needed';
}
