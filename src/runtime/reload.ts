import { canonical } from '../contract/json.ts';
import { activate } from '../gate/activate.ts';
import type { Gate } from '../gate/gate.ts';
import { compilePolicy } from '../policy/compile.ts';
import type { Policy } from '../policy/policy.ts';
import { readPolicySource } from '../policy/source.ts';
import { repeat } from './repeat.ts';

const LOOK_EVERY_MS = 400;

/** Throws if the policy needs a setting that this process lacks. */
export function checkSettingsOf(policy: Policy): void {
  for (const { secretEnv } of policy.webhooks) {
    if (!/^(whsec_)?[A-Za-z0-9+/]{32,}={0,2}$/.test(process.env[secretEnv] ?? '')) {
      throw new Error(
        `holdpoint.yaml names ${secretEnv} as a webhook's secret, so set it to whsec_ and at least 24 bytes in base64: echo "whsec_$(openssl rand -base64 32)"`,
      );
    }
  }
}

/**
 * Activates the policy files whenever they change. They are read, not watched, which also works for
 * mounted volumes and swapped links. Returns its stop.
 */
export function reloadOnChange(gate: Gate, policyFile: string, started: Policy): () => Promise<void> {
  let handled = canonical(started.source);
  let previous = handled;

  return repeat('reloading the policy (the active one stays)', LOOK_EVERY_MS, gate.log, async () => {
    const source = await readPolicySource(policyFile);
    const text = canonical(source);
    // Half a file can be a valid policy, so wait until two reads agree.
    const settled = text === previous;
    previous = text;
    if (!settled || text === handled) return;

    let policy: Policy;
    try {
      policy = compilePolicy(source, gate.tools);
      checkSettingsOf(policy);
    } catch (error) {
      handled = text;
      gate.log.error(`The policy was not reloaded, and the active one stays. ${(error as Error).message}`);
      return;
    }
    if (await activate(gate, policy)) gate.log.info({ policyHash: policy.hash }, 'policy reloaded');
    handled = text;
  });
}
