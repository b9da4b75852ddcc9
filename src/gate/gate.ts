import type { Logger } from 'pino';
import type { Change } from '../core/change.ts';
import type { Store } from '../store/store.ts';
import type { Toolbox } from '../tools/tool.ts';
import type { Rulebook } from './rulebook.ts';
import type { Vault } from './vault.ts';
import type { Waiters } from './waiters.ts';

/** What the gate's commands work with. Doors pass it along and do not look inside. */
export interface Gate {
  readonly deploymentId: string;
  readonly store: Store;
  readonly vault: Vault;
  readonly tools: Toolbox;
  readonly rulebook: Rulebook;
  readonly waiters: Waiters;
  /** Asks a call's workflow to look at the store. Returns at once; the sweeper makes up for a failure. */
  readonly wake: (callId: string, isNew?: boolean) => void;
  /** Is shown each change after it has committed. */
  readonly witness: (change: Change) => void;
  /** Without a slash at the end. */
  readonly publicUrl: string;
  /** Whether Slack is set up. */
  readonly slack: boolean;
  /** The deployment's own credentials, to be scrubbed from whatever a tool says. */
  readonly credentials: readonly string[];
  readonly log: Logger;
}
