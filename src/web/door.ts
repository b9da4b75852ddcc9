import formbody from '@fastify/formbody';
import type { FastifyInstance } from 'fastify';
import type { Person } from '../core/roster.ts';
import type { Gate } from '../gate/gate.ts';
import { serveAssets } from './assets.ts';
import { liveStreams } from './live.ts';
import { protect } from './protection.ts';
import { showRefusals } from './routes/refusals.tsx';
import { reviewRoutes } from './routes/review.tsx';
import { Site } from './site.tsx';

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
export async function webDoor(app: FastifyInstance, { gate }: WebOptions): Promise<void> {
  await app.register(formbody);
  const site = new Site(gate.publicUrl, serveAssets(app));
  protect(app, site);
  showRefusals(app, site);
  reviewRoutes(app, { gate, site, stream: liveStreams(app, gate) });
}
