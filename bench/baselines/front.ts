import { randomUUID } from 'node:crypto';
import Fastify from 'fastify';

export interface Engine {
  submit(id: string, args: { amount: number }): Promise<unknown>;
  decide(id: string, verdict: string): Promise<unknown>;
  result(id: string): Promise<unknown>;
}

/** The three routes that the benchmark drives, in front of a hand-written engine. */
export async function serve(engine: Engine): Promise<void> {
  const app = Fastify();
  app.post<{ Body: { args: { amount: number } } }>('/v1/calls', async ({ body }) => {
    const id = randomUUID();
    await engine.submit(id, body.args);
    return { id };
  });
  app.post<{ Params: { id: string }; Body: { verdict: string } }>(
    '/v1/calls/:id/decisions',
    async ({ params, body }) => {
      await engine.decide(params.id, body.verdict);
      return {};
    },
  );
  app.get<{ Params: { id: string } }>('/v1/calls/:id', async ({ params }) => ({
    status: 'succeeded',
    result: await engine.result(params.id),
  }));
  app.get('/readyz', async () => 'ok');
  await app.listen({ host: '127.0.0.1', port: Number(process.env.PORT) });
}

/** The steps that both baselines take, apart from recording. */
export const steps = {
  check: async ({ amount }: { amount: number }): Promise<boolean> => amount > 0,
  async notify(id: string): Promise<void> {
    const reply = await fetch(String(process.env.NOTICE_URL), {
      method: 'POST',
      body: JSON.stringify({ data: { call: { id } } }),
    });
    await reply.arrayBuffer();
  },
  act: async (): Promise<{ startedAt: string }> => ({ startedAt: String(process.hrtime.bigint()) }),
};
