import Fastify, { type FastifyBaseLogger, type FastifyInstance } from 'fastify';
import { apiDoor } from '../api/api.ts';
import { sendProblem } from '../api/problems.ts';
import { Refusal } from '../contract/errors.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Gate } from '../gate/gate.ts';
import { type Probes, readiness } from './readiness.ts';
import type { Settings } from './settings.ts';

/** Every door, on one port. */
export async function listen(gate: Gate, settings: Settings, probes: Probes): Promise<FastifyInstance> {
  const app = Fastify({
    loggerInstance: gate.log as FastifyBaseLogger,
    // A URL can be a review link.
    disableRequestLogging: true,
    bodyLimit: LIMITS.bodyBytes,
    routerOptions: { maxParamLength: 1000 },
    requestTimeout: 30_000,
    frameworkErrors: (_error, request, reply) => sendProblem(new Refusal('invalid_request', 'The URL is malformed.'), request, reply),
  });
  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler((request, reply) =>
    sendProblem(new Refusal('not_found', 'There is no such route. /openapi.json lists them.'), request, reply),
  );

  app.get('/healthz', async () => ({ status: 'ok' }));
  app.get('/readyz', async (_request, reply) => {
    const report = await readiness(probes);
    return reply.code(report.ready ? 200 : 503).send(report);
  });
  await app.register(apiDoor, { gate });

  await app.listen({ host: settings.host, port: settings.port }).catch((error) => {
    if (error.code !== 'EADDRINUSE') throw error;
    throw new Error(`Port ${settings.port} on ${settings.host} is in use. Set HOLDPOINT_PORT to another.`);
  });
  return app;
}
