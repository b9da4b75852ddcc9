import type { FastifyInstance } from 'fastify';
import type { Person } from '../core/roster.ts';
import type { Gate } from '../gate/gate.ts';

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret?: string;
}

export interface WebOptions {
  gate: Gate;
  /** When absent, sign-in is by emailed link. */
  oidc?: OidcSettings;
  mailSignInLink(person: Person, link: string, validMinutes: number): Promise<void>;
}

/** Review links, the inbox and sign-in. */
export async function webDoor(_app: FastifyInstance, _options: WebOptions): Promise<void> {}
