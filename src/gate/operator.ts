import type { Gate } from './gate.ts';
import { OPERATOR } from './pause.ts';
import type { PersonPrincipal } from './principal.ts';

/** Whoever can open the store reads as an auditor of every tenant. No stage can name them, since they are in no roster. */
export function operatorOf({ rulebook }: Gate): PersonPrincipal {
  const tenants = [...new Set([...rulebook.latest.agents.values()].flatMap((agent) => agent.tenants))];
  return {
    kind: 'person',
    person: { name: `(${OPERATOR})`, email: '', groups: [], tenants, admin: false, auditor: true },
    authentication: 'key',
    channel: 'cli',
  };
}
