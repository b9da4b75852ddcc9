import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import type { Gate } from '../gate/gate.ts';
import { Rulebook } from '../gate/rulebook.ts';
import { Vault } from '../gate/vault.ts';
import { Waiters } from '../gate/waiters.ts';
import { compilePolicy } from '../policy/compile.ts';
import type { Policy } from '../policy/policy.ts';
import { peopleFileOf, readPolicySource } from '../policy/source.ts';
import { establishMeta } from '../store/meta.ts';
import { openStore } from '../store/open.ts';
import type { Store } from '../store/store.ts';
import type { Toolbox } from '../tools/tool.ts';
import { credentialsIn, secretsFor } from './secrets.ts';
import type { Settings } from './settings.ts';

export async function loadPolicy({ policyFile }: Settings, tools: Toolbox): Promise<Policy> {
  return compilePolicy(await readPolicySource(policyFile), tools);
}

/** Lets each tool refuse to start, and tells it what it must never reach. */
export async function openTools(
  { dir, dataDir, policyFile, toolsFile, envFile }: Settings,
  tools: Toolbox,
  { source }: Policy,
): Promise<void> {
  const protectedPaths = [
    dataDir,
    policyFile,
    toolsFile,
    envFile,
    peopleFileOf(policyFile, source.text) ?? [],
  ].flat();
  for (const tool of tools.values()) await tool.open?.({ dir, protectedPaths });
}

export function prepareDataDir({ dir, dataDir, policyFile }: Settings): void {
  if (!existsSync(policyFile)) {
    throw new Error(
      `${dir} has no holdpoint.yaml. Run "holdpoint init", or name the deployment's folder with --dir.`,
    );
  }
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  chmodSync(dataDir, 0o700);
}

export async function openDeploymentStore(settings: Settings): Promise<Store> {
  if (!settings.databaseUrl) prepareDataDir(settings);
  return openStore(settings.databaseUrl ?? join(settings.dataDir, 'holdpoint.db')).catch((cause) => {
    throw new Error(`The store cannot be opened: ${cause.message || cause.code}`, { cause });
  });
}

export interface GateParts {
  store: Store;
  tools: Toolbox;
  policy: Policy;
  log: Logger;
  /** Without one, the sweeper of a running server does the waking. */
  wake?: Gate['wake'];
}

export async function openGate(
  settings: Settings,
  { store, tools, policy, log, wake = () => {} }: GateParts,
): Promise<Gate> {
  const secrets = secretsFor(settings);
  return {
    deploymentId: await establishMeta(store.db, 'deployment_id', randomUUID()),
    store,
    vault: await Vault.unlock(store.db, secrets),
    tools,
    rulebook: new Rulebook(store.db, tools, policy),
    waiters: new Waiters(),
    wake,
    witness: () => {},
    publicUrl: settings.publicUrl,
    slack: settings.slack !== undefined,
    credentials: [...new Set([...secrets, ...credentialsIn(process.env)])],
    log,
  };
}
