import type { Logger } from 'pino';
import { createActivities } from '../../activities/index.ts';
import { SECOND } from '../contract/duration.ts';
import { Refusal } from '../contract/errors.ts';
import { activate } from '../gate/activate.ts';
import type { Gate } from '../gate/gate.ts';
import { nudgeWaiters } from '../gate/sweep.ts';
import { loadPolicy, openDeploymentStore, openGate, prepareDataDir } from './deployment.ts';
import { lockFolder } from './folder-lock.ts';
import { listen } from './http.ts';
import { checkSettingsOf, reloadOnChange } from './reload.ts';
import { repeat } from './repeat.ts';
import type { Settings } from './settings.ts';
import { startSweeper } from './sweeper.ts';
import { startEmbeddedTemporal } from './temporal-server.ts';
import { closeTools, loadTools } from './toolbox.ts';
import { createWaker } from './waker.ts';
import { startWorker } from './worker.ts';

export interface Server {
  gate: Gate;
  /** Finishes what is in progress, then stops every part in the reverse order of starting. */
  stop(): Promise<void>;
}

export async function serve(settings: Settings, log: Logger): Promise<Server> {
  const stops: (() => unknown)[] = [];
  async function stop(): Promise<void> {
    for (const next of stops.splice(0).reverse()) {
      await (async () => next())().catch((error) => log.error({ err: error }, 'a part did not stop cleanly'));
    }
  }
  try {
    return { gate: await start(settings, log, (next) => stops.push(next)), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function start(settings: Settings, log: Logger, onStop: (stop: () => unknown) => void): Promise<Gate> {
  const { dir, dataDir, policyFile, toolsFile, envFile } = settings;
  if (!settings.databaseUrl || !settings.temporal) {
    prepareDataDir(settings);
    const lock = lockFolder(dataDir);
    onStop(() => lock.release());
  }

  const tools = await loadTools(toolsFile);
  onStop(() => closeTools(tools));
  const policy = await loadPolicy(settings, tools);
  checkSettingsOf(policy);
  for (const tool of tools.values()) await tool.open?.({ dir, protectedPaths: [dataDir, policyFile, toolsFile, envFile] });

  const store = await openDeploymentStore(settings);
  onStop(() => store.close());
  const opened = await openGate(settings, { store, tools, policy, log });

  let temporal = settings.temporal;
  if (!temporal) {
    const embedded = await startEmbeddedTemporal({ dataDir, log });
    onStop(() => embedded.stop());
    temporal = { address: embedded.address, namespace: 'default' };
  }
  const target = { ...temporal, taskQueue: `holdpoint-${opened.deploymentId}` };
  const waker = createWaker(target, log);
  onStop(() => waker.close());

  const gate: Gate = { ...opened, wake: waker.wake };
  await activate(gate, policy);
  onStop(reloadOnChange(gate, policyFile, policy));
  onStop(startSweeper(gate, waker));

  const { activities, close } = createActivities(gate, settings);
  onStop(close);
  const worker = startWorker(target, activities, log);
  onStop(() => worker.stop());

  onStop(store.listen((callId) => gate.waiters.nudge(callId)));
  onStop(repeat('looking after waiting requests', 2 * SECOND, log, () => nudgeWaiters(gate)));
  const app = await listen(gate, settings, {
    store: () => store.moment(store.db),
    policy: () => gate.rulebook.active(),
    temporal: () => waker.ping(),
    async worker() {
      if (!worker.polling) throw new Refusal('not_ready', 'No worker is polling.');
    },
  });
  onStop(() => {
    gate.waiters.close();
    return app.close();
  });
  return gate;
}
