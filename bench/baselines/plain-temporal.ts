import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { serve, steps } from './front.ts';
import { openLedger } from './ledger.ts';

const { TEMPORAL_ADDRESS: address, WORKFLOW = 'approval' } = process.env;
const taskQueue = 'baseline';
const record = openLedger();

const { workflow } = new Client({ connection: await Connection.connect({ address }) });
const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue,
  workflowsPath: fileURLToPath(new URL('workflows.ts', import.meta.url)),
  activities: { ...steps, record: async (id: string, what: string) => record(id, what) },
});
await serve({
  submit: (id, args) => workflow.start(WORKFLOW, { workflowId: id, taskQueue, args: [id, args] }),
  decide: (id, verdict) => workflow.getHandle(id).signal('decide', verdict),
  result: (id) => workflow.getHandle(id).result(),
});
await worker.run();
