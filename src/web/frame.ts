import type { FastifyReply } from 'fastify';
import type { Call } from '../core/call.ts';
import { attentionFor } from '../gate/attention.ts';
import type { Gate } from '../gate/gate.ts';
import { listCalls, type Page } from '../gate/list.ts';
import { type PersonPrincipal, seesAll } from '../gate/principal.ts';
import type { Desk, Visitor } from './desk.ts';
import { digest } from './digest.ts';

export const QUEUE_SIZE = 100;

/** What surrounds every page of the inbox. */
export interface Frame extends Visitor {
  /** The most urgent calls that wait on this person. */
  queue: Page;
  /** How many calls need attention. Absent for those who may not see that. */
  troubles?: number;
  receipt?: string;
}

export async function frameOf(
  { gate, cookies }: Desk,
  visitor: Visitor,
  reply: FastifyReply,
): Promise<Frame> {
  const { principal } = visitor;
  const attention = seesAll(principal) ? await attentionFor(gate, principal) : undefined;
  const troubled: Call[] | undefined = attention && [
    ...attention.unknown,
    ...attention.overdue,
    ...attention.undelivered.map(({ call }) => call),
  ];
  return {
    ...visitor,
    queue: await queueOf(gate, principal),
    troubles: troubled && new Set(troubled.map(({ id }) => id)).size,
    receipt: cookies.take(reply, 'receipt'),
  };
}

export function queueOf(gate: Gate, principal: PersonPrincipal, cursor?: string): Promise<Page> {
  return listCalls(gate, principal, { awaiting: 'me', limit: QUEUE_SIZE, cursor });
}

export function versionOfQueue({ calls }: Page): string {
  return digest(calls.map(({ id, revision, decisions }) => [id, revision, decisions.length]));
}
