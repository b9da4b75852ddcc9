import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import { Holdpoint } from 'holdpoint/client';
import { holdpointActivities } from 'holdpoint/temporal';

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: 'support',
  workflowsPath: fileURLToPath(new URL('workflow.ts', import.meta.url)),
  activities: holdpointActivities(new Holdpoint()),
  // One is enough, however many workflows are waiting for people.
  maxConcurrentActivityTaskExecutions: 1,
});
await worker.run();
