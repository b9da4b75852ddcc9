import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from 'fastify';
import { sendProblem } from '../api/problems.ts';
import { Refusal } from '../contract/errors.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Gate } from '../gate/gate.ts';
import { type Probes, readiness } from './readiness.ts';
import type { Settings } from './settings.ts';

/** A server that has no doors yet, and says only how it is. */
export function createHttp({ log }: Gate, { trustProxy }: Settings, probes: Probes): FastifyInstance {
  const app = Fastify({
    loggerInstance: log as FastifyBaseLogger,
    // A URL can be a review link.
    logController: new LogController({ disableRequestLogging: true }),
    bodyLimit: LIMITS.bodyBytes,
    routerOptions: { maxParamLength: 1000 },
    requestTimeout: 30_000,
    trustProxy,
    frameworkErrors: (_error, request, reply) =>
      sendProblem(new Refusal('invalid_request', 'The URL is malformed.'), request, reply),
  });
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler((request, reply) =>
    sendProblem(
      new Refusal('not_found', 'There is no such route. /openapi.json lists them.'),
      request,
      reply,
    ),
  );

  app.get('/healthz', async () => ({ status: 'ok' }));
  app.get('/readyz', async (_request, reply) => {
    const report = await readiness(probes);
    return reply.code(report.ready ? 200 : 503).send(report);
  });
  return app;
}

export async function listen(app: FastifyInstance, { host, port }: Settings): Promise<void> {
  await app
    .listen({ host, port, listenTextResolver: (address) => `listening on ${address}` })
    .catch((error) => {
      if (error.code !== 'EADDRINUSE') throw error;
      throw new Error(`Port ${port} on ${host} is in use. Set HOLDPOINT_PORT to another.`);
    });
}

/** Answers the requests in progress. A client that keeps its connection open after that is not waited for. */
export async function closeHttp(app: FastifyInstance): Promise<void> {
  const reaper = setInterval(() => app.server.closeIdleConnections(), 50);
  const limit = setTimeout(() => app.server.closeAllConnections(), 10_000);
  await app.close().finally(() => {
    clearInterval(reaper);
    clearTimeout(limit);
  });
}
