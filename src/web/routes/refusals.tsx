import type { FastifyInstance } from 'fastify';
import { refusalFor } from '../../api/problems.ts';
import { Refusal } from '../../contract/errors.ts';
import { RefusalPage } from '../pages/refusal.tsx';
import type { Site } from '../site.tsx';

/** Whatever goes wrong in a page's request is told as a page. */
export function showRefusals(app: FastifyInstance, site: Site): void {
  app.setErrorHandler((error, request, reply) => {
    const found = refusalFor(error, request);
    const refusal =
      found.code === 'unsupported_media_type'
        ? new Refusal('invalid_request', 'Send the form as "application/x-www-form-urlencoded".')
        : found;
    return site.show(reply.code(refusal.toProblem().status), <RefusalPage refusal={refusal} />);
  });
}
