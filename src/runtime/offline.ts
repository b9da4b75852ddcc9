import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Gate } from '../gate/gate.ts';
import type { Trail } from '../gate/seal.ts';
import { Vault } from '../gate/vault.ts';
import { readMeta } from '../store/meta.ts';
import type { Store } from '../store/store.ts';
import { isInUse } from '../store/upkeep.ts';
import { loadPolicy, openGate, prepareDataDir } from './deployment.ts';
import { lockFolder } from './folder-lock.ts';
import { createLog } from './log.ts';
import { withStore, withTools } from './one-off.ts';
import { secretsFor } from './secrets.ts';
import type { Settings } from './settings.ts';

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
  return withStore(settings, async (store) => {
    const deploymentId = await readMeta(store.db, 'deployment_id');
    if (!deploymentId) throw unused;
    return work({ store, deploymentId, vault: await Vault.unlock(store.db, secretsFor(settings)) });
  });
}

/** Opens the store for work that must not meet a server, in this folder or on this database. */
export async function alone<T>(settings: Settings, work: (store: Store) => Promise<T>): Promise<T> {
  if (!settings.databaseUrl) prepareDataDir(settings);
  const release = existsSync(settings.dataDir) ? lockFolder(settings.dataDir) : undefined;
  try {
    return await withStore(settings, async (store) => {
      if (store.dialect === 'postgres' && (await isInUse(store)))
        throw new Error(
          'Another Holdpoint process is using this database. Stop every server and worker first.',
        );
      return work(store);
    });
  } finally {
    release?.();
  }
}

/** A gate that serves nobody and wakes nothing, under the policy in the folder. */
export function withGateOn<T>(
  settings: Settings,
  store: Store,
  work: (gate: Gate) => Promise<T>,
): Promise<T> {
  return withTools(settings, async (tools) => {
    const policy = await loadPolicy(settings, tools);
    return work(await openGate(settings, { store, tools, policy, log: createLog('error', []) }));
  });
}
