import { setImmediate as nextTurn } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import type { Logger } from 'pino';
import type { callWorkflow } from '../../../workflows/call.ts';
import type { TemporalTarget } from './target.ts';

const DEADLINE_MS = 5000;
const MOST_IN_FLIGHT = 1000;

export interface Waker {
  wake(callId: string): void;
  /** Rejects unless Temporal answers. */
  ping(): Promise<void>;
  close(): Promise<void>;
}

/** Starts a call's workflow, or signals the one that is open. It never makes a request wait for Temporal. */
export function createWaker({ namespace, taskQueue, ...reach }: TemporalTarget, log: Logger): Waker {
  const connection = Connection.lazy({ ...reach, channelArgs: { 'grpc.max_reconnect_backoff_ms': 1000 } });
  const client = new Client({ connection, namespace });
  const inFlight = new Set<Promise<unknown>>();
  let failing = false;

  const inTime = <T>(request: () => Promise<T>): Promise<T> =>
    connection.withDeadline(Date.now() + DEADLINE_MS, request);

  async function signal(callId: string): Promise<void> {
    try {
      await inTime(() =>
        client.workflow.signalWithStart<typeof callWorkflow>('callWorkflow', {
          workflowId: callId,
          taskQueue,
          args: [callId],
          signal: 'wake',
        }),
      );
      failing = false;
    } catch (error) {
      if (!failing)
        log.warn({ err: error, callId }, 'Temporal cannot be reached; calls will be woken when it is back');
      failing = true;
    }
  }

  return {
    wake(callId) {
      if (inFlight.size >= MOST_IN_FLIGHT) return;
      // After the reply to the request that caused it.
      const sent = nextTurn()
        .then(() => signal(callId))
        .finally(() => inFlight.delete(sent));
      inFlight.add(sent);
    },
    async ping() {
      await inTime(() => connection.workflowService.describeNamespace({ namespace }));
    },
    async close() {
      await Promise.all(inFlight);
      await connection.close();
    },
  };
}
