import { DBOS } from '@dbos-inc/dbos-sdk';
import pg from 'pg';
import { serve, steps } from './front.ts';

const THREE_DAYS_S = 3 * 86_400;
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query('create table records (id text, what text)');

const record = (id: string, what: string): Promise<void> =>
  DBOS.runStep(async () => void (await pool.query('insert into records values ($1, $2)', [id, what])), {
    name: 'record',
  });

const approval = DBOS.registerWorkflow(
  async (id: string, args: { amount: number }) => {
    if (!(await DBOS.runStep(() => steps.check(args), { name: 'check' }))) return null;
    await record(id, 'requested');
    await DBOS.runStep(() => steps.notify(id), { name: 'notify' });
    const verdict = await DBOS.recv<string>('decide', THREE_DAYS_S);
    await record(id, verdict ?? 'expired');
    if (verdict !== 'approve') return null;
    const result = await DBOS.runStep(steps.act, { name: 'act' });
    await record(id, 'done');
    return result;
  },
  { name: 'approval' },
);

DBOS.setConfig({ name: 'baseline', systemDatabaseUrl: process.env.DATABASE_URL, logLevel: 'error' });
await DBOS.launch();

// The handle that started a workflow hears of its end at once. One that is looked up polls.
const handles = new Map<string, { getResult(): Promise<unknown> }>();
await serve({
  submit: async (id, args) =>
    handles.set(id, await DBOS.startWorkflow(approval, { workflowID: id })(id, args)),
  decide: (id, verdict) => DBOS.send(id, verdict, 'decide'),
  result: async (id) => handles.get(id)?.getResult(),
});
