import cookie from '@fastify/cookie';
import formbody from '@fastify/formbody';
import rateLimit, { type RateLimitPluginOptions } from '@fastify/rate-limit';
import type { FastifyInstance } from 'fastify';
import { MINUTE } from '../contract/duration.ts';
import { Refusal } from '../contract/errors.ts';
import type { Person } from '../core/roster.ts';
import type { Gate } from '../gate/gate.ts';
import { serveAssets } from './assets.ts';
import { Cookies } from './cookies.ts';
import { Desk } from './desk.ts';
import { liveStreams } from './live.ts';
import { protect } from './protection.ts';
import { callRoutes } from './routes/calls.tsx';
import { emailSignInRoutes } from './routes/email-sign-in.tsx';
import { oidcRoutes } from './routes/oidc.tsx';
import { oversightRoutes } from './routes/oversight.tsx';
import { showRefusals } from './routes/refusals.tsx';
import { reviewRoutes } from './routes/review.tsx';
import { sessionRoutes } from './routes/sessions.tsx';
import { waitingRoutes } from './routes/waiting.tsx';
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

const SIGN_IN_LIMIT: RateLimitPluginOptions = {
  max: 60,
  timeWindow: MINUTE,
  errorResponseBuilder: (_request, { after }) =>
    new Refusal(
      'rate_limited',
      `Too many tries at signing in have come from your address. Try again in ${after}.`,
    ),
};

/** Review links, the inbox and sign-in. */
export async function webDoor(
  app: FastifyInstance,
  { gate, oidc, mailSignInLink }: WebOptions,
): Promise<void> {
  await app.register(formbody);
  await app.register(cookie);
  const site = new Site(gate.publicUrl, serveAssets(app));
  const cookies = new Cookies(site, gate.vault);
  const stream = liveStreams(app, gate);
  const desk = new Desk(gate, site, cookies, oidc ? 'oidc' : 'email');
  protect(app, site);
  showRefusals(app, site);

  reviewRoutes(app, { gate, site, stream });
  await app.register(async (signIn) => {
    await signIn.register(rateLimit, SIGN_IN_LIMIT);
    if (oidc) oidcRoutes(signIn, desk, oidc);
    else emailSignInRoutes(signIn, desk, mailSignInLink);
  });
  app.get('/', (_request, reply) => site.redirect(reply, '/inbox'));
  waitingRoutes(app, desk, stream);
  callRoutes(app, desk, stream);
  oversightRoutes(app, desk);
  sessionRoutes(app, desk);
  app.get('/inbox/*', ({ params }, reply) => {
    if ((params as Record<string, string>)['*'] === '') return site.redirect(reply, '/inbox');
    throw new Refusal('not_found', 'There is no such page.');
  });
}
