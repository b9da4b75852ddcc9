import type { Gate } from '../gate/gate.ts';
import { compilePolicy } from '../policy/compile.ts';
import { activePolicyHash, policySource } from '../store/policies.ts';
import type { Store } from '../store/store.ts';
import type { Toolbox } from '../tools/tool.ts';
import { loadPolicy, openDeploymentStore, openGate } from './deployment.ts';
import { createLog } from './log.ts';
import type { Settings } from './settings.ts';
import { closeTools, loadTools } from './toolbox.ts';

export async function withStore<T>(settings: Settings, work: (store: Store) => Promise<T>): Promise<T> {
  const store = await openDeploymentStore(settings);
  return work(store).finally(() => store.close());
}

export async function withTools<T>(
  { toolsFile }: Settings,
  work: (tools: Toolbox) => Promise<T>,
): Promise<T> {
  const tools = await loadTools(toolsFile);
  return work(tools).finally(() => closeTools(tools));
}

/** A gate for one command. It goes by the active policy, so that a half-edited file cannot stand in the way of a pause. */
export function withGate<T>(settings: Settings, work: (gate: Gate) => Promise<T>): Promise<T> {
  return withStore(settings, (store) =>
    withTools(settings, async (tools) => {
      const hash = await activePolicyHash(store.db);
      const policy = await (async () =>
        compilePolicy(JSON.parse(await policySource(store.db, hash ?? '')), tools))().catch(() =>
        loadPolicy(settings, tools),
      );
      return work(await openGate(settings, { store, tools, policy, log: createLog('error', []) }));
    }),
  );
}
