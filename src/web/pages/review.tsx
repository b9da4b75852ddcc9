import type { VNode } from 'preact';
import { cardOf } from '../../core/card.ts';
import type { Person } from '../../core/roster.ts';
import type { Dossier } from '../../gate/dossier.ts';
import type { Unfinished } from '../decision.ts';
import { digest } from '../digest.ts';
import { CallLayout } from '../parts/call-layout.tsx';
import { DecisionForm } from '../parts/decision-form.tsx';
import { Brand, Document, Sheet } from '../parts/document.tsx';
import { Avatar } from '../parts/marks.tsx';
import { useSite } from '../site.tsx';

interface Props {
  dossier: Dossier;
  person: Person;
  path: string;
  unfinished?: Unfinished;
}

export function ReviewPage({ dossier, person, path, unfinished }: Props): VNode {
  const site = useSite();
  const card = cardOf(dossier.call);
  return (
    <Document title={card.title} live={{ page: path, stream: `${path}/live`, version: digest(dossier) }}>
      <header class="topbar">
        <Brand />
        <span class="who">
          <Avatar name={person.name} /> {person.name}
        </span>
      </header>
      <main class="page" id="main">
        <CallLayout
          card={card}
          dossier={dossier}
          refusal={unfinished?.refusal}
          actions={<DecisionForm dossier={dossier} me={person.name} path={path} unfinished={unfinished} />}
        />
      </main>
      <footer class="footnote">
        This link acts as {person.name}, so do not forward it.{' '}
        <a href={site.href(`/inbox/calls/${card.callId}`)}>Open in the inbox</a>
      </footer>
    </Document>
  );
}

/** Shows nothing of the call: whoever holds the link may not be the person it was sent to. */
export function SignInNeededPage({ callId }: { callId: string }): VNode {
  return (
    <Sheet title="Sign in to decide" icon="lock">
      <p>A review link is not enough for this stage. Sign in to see the call and decide it.</p>
      <a class="button primary" href={useSite().href(`/inbox/calls/${callId}`)}>
        Continue
      </a>
    </Sheet>
  );
}
