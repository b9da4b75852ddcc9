import { sharingSubject } from '../store/attention.ts';
import type { Gate } from './gate.ts';
import { listCalls, type Page } from './list.ts';
import type { PersonPrincipal } from './principal.ts';

export const QUEUE_SIZE = 100;

export interface Queue extends Page {
  /** The ids of the calls that are not alone on their subject. */
  sharingSubject: string[];
}

/** What waits on a person, nearest its deadline first. */
export async function queueOf(gate: Gate, principal: PersonPrincipal, cursor?: string): Promise<Queue> {
  const page = await listCalls(gate, principal, { awaiting: 'me', limit: QUEUE_SIZE, cursor });
  return {
    ...page,
    sharingSubject: await sharingSubject(
      gate.store.db,
      page.calls.map(({ id }) => id),
    ),
  };
}
