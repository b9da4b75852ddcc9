import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Gate } from '../gate/gate.ts';
import type { Trail } from '../gate/seal.ts';
import { Vault } from '../gate/vault.ts';
import { readMeta } from '../store/meta.ts';
import type { Store } from '../store/store.ts';
import { loadPolicy, openDeploymentStore, openGate } from './deployment.ts';
import { createLog } from './log.ts';
import { credentialsIn, secretsFor } from './secrets.ts';
import type { Settings } from './settings.ts';
import { closeTools, loadTools } from './toolbox.ts';

export function embeddedStoreFile({ dataDir }: Settings): string {
  return join(dataDir, 'holdpoint.db');
}

export async function using<T>(opening: Promise<Store>, work: (store: Store) => Promise<T>): Promise<T> {
  const store = await opening;
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** Opens the audit trail of a deployment that has served before. Runs none of its tools' code. */
export function withTrail<T>(settings: Settings, work: (trail: Trail) => Promise<T>): Promise<T> {
  const unused = new Error(
    `The deployment in ${settings.dir} has not served yet, so its store holds nothing to work on.`,
  );
  if (!settings.databaseUrl && !existsSync(embeddedStoreFile(settings))) return Promise.reject(unused);
  return using(openDeploymentStore(settings), async (store) => {
    const deploymentId = await readMeta(store.db, 'deployment_id');
    if (!deploymentId) throw unused;
    return work({ store, deploymentId, vault: await Vault.unlock(store.db, secretsFor(settings)) });
  });
}

/** A gate that serves nobody and wakes nothing. */
export async function withGateOn<T>(
  settings: Settings,
  store: Store,
  work: (gate: Gate) => Promise<T>,
): Promise<T> {
  const tools = await loadTools(settings.toolsFile);
  try {
    const log = createLog('warn', credentialsIn(process.env));
    return await work(
      await openGate(settings, { store, tools, policy: await loadPolicy(settings, tools), log }),
    );
  } finally {
    await closeTools(tools);
  }
}
