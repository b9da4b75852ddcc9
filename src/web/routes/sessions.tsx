import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { revokeSession, sessionsFor } from '../../gate/sessions.ts';
import type { Desk } from '../desk.ts';
import { readFields } from '../form.ts';
import { frameOf } from '../frame.ts';
import { SessionsPage } from '../pages/sessions.tsx';

const signOutForm = z.object({ session: z.string() });

export function sessionRoutes(app: FastifyInstance, desk: Desk): void {
  const { gate, site, cookies } = desk;

  app.get(
    '/inbox/sessions',
    desk.signedIn(async (visitor, _request, reply) => {
      const sessions = await sessionsFor(gate, visitor.principal);
      return site.show(
        reply,
        <SessionsPage frame={await frameOf(desk, visitor, reply)} sessions={sessions} />,
      );
    }),
  );

  app.post(
    '/inbox/sign-out',
    desk.signedIn(async ({ id, principal }, { body }, reply) => {
      const { session } = readFields(signOutForm, body);
      await revokeSession(gate, principal, session);
      if (session !== id) return desk.done(reply, '/inbox/sessions', 'That session has been ended.');
      cookies.take(reply, 'session');
      return site.redirect(reply, '/sign-in', { session: 'ended' });
    }),
  );
}
