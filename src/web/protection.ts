import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '../contract/errors.ts';
import type { Site } from './site.tsx';

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    "base-uri 'none'",
  ].join('; '),
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  // Under `no-referrer` a browser posts the page's own form with "Origin: null", like a forged one.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
  'x-robots-tag': 'noindex, nofollow',
};

/** Puts the security headers on every answer, and refuses forms that another site posts. */
export function protect(app: FastifyInstance, site: Site): void {
  app.addHook('onRequest', async (request, reply) => {
    reply.headers(HEADERS);
    if (request.method === 'POST' && isCrossSite(request, site)) {
      throw new Refusal('forbidden', `This form was not sent from ${site.origin}, so nothing was changed.`);
    }
  });
}

/** A browser always says where a post comes from. A script that says nothing has no cookies to misuse. */
function isCrossSite({ headers }: FastifyRequest, site: Site): boolean {
  const { origin = site.origin, 'sec-fetch-site': relation = 'same-origin' } = headers;
  return origin !== site.origin || (relation !== 'same-origin' && relation !== 'none');
}
