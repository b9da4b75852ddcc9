import type { VNode } from 'preact';
import { isUnstarted } from '../../core/call.ts';
import type { Card, StageProgress } from '../../core/card.ts';
import { approvals } from '../../core/review.ts';
import { visible } from '../../core/visible.ts';
import type { Dossier } from '../../gate/dossier.ts';
import { Icon } from './icon.tsx';
import { Escaped, Panel } from './marks.tsx';
import { Time, TimeLeft } from './time.tsx';

const NAMES_SHOWN = 6;

export function namesText(names: string[]): string {
  const more = names.length - NAMES_SHOWN;
  return more > 1 ? `${names.slice(0, NAMES_SHOWN).join(', ')} and ${more} others` : names.join(', ');
}

/** Which rule asked and why, how far its stages have come, and until when. */
export function Approval({ card, dossier }: { card: Card; dossier: Dossier }): VNode | null {
  const { call } = dossier;
  if (!card.rule) return null;
  return (
    <Panel title={card.stages.length ? 'Approval' : 'Policy'} icon="lock">
      <div class="padded rule">
        <p>
          Rule <strong>{card.rule}</strong>
        </p>
        {card.why && <p class="muted">{card.why}</p>}
      </div>
      {card.stages.length > 0 && (
        <ol class="stages">
          {card.stages.map((stage, index) => (
            <Stage stage={stage} index={index} dossier={dossier} />
          ))}
        </ol>
      )}
      {isUnstarted(call) && call.expiresAt !== undefined && (
        <p class="deadline">
          <TimeLeft until={call.expiresAt} />
          <span class="muted">
            Expires <Time at={call.expiresAt} />
          </span>
        </p>
      )}
    </Panel>
  );
}

function Stage({ stage, index, dossier }: { stage: StageProgress; index: number; dossier: Dossier }): VNode {
  const { state, label, escalatedTo, requireSignIn } = stage;
  return (
    <li class={state} aria-current={state === 'current' ? 'step' : undefined}>
      <span class="step" aria-hidden="true">
        {state === 'done' ? <Icon name="check" /> : index + 1}
      </span>
      <div>
        <p>
          <strong>
            <Escaped text={label} />
          </strong>
          {requireSignIn && <span class="muted">, signed in</span>}
        </p>
        {approvals(dossier.call, index).map(({ person, comment }) => (
          <p class="muted">
            {person} approved
            {comment && (
              <>
                :{' '}
                <q>
                  <Escaped text={visible(comment)} />
                </q>
              </>
            )}
          </p>
        ))}
        {escalatedTo && <p class="muted">Escalated to {escalatedTo.join(', ')}</p>}
        {state === 'current' && (
          <p class="muted">Waiting for {namesText(dossier.awaited) || 'someone who is eligible'}</p>
        )}
      </div>
    </li>
  );
}
