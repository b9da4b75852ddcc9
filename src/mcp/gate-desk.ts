import { SECOND } from '../contract/duration.ts';
import type { Refusal } from '../contract/errors.ts';
import { submissionSchema } from '../contract/requests.ts';
import { viewOf } from '../core/view.ts';
import { cancel } from '../gate/cancel.ts';
import type { Gate } from '../gate/gate.ts';
import type { Principal } from '../gate/principal.ts';
import { awaitCall, toolsFor } from '../gate/read.ts';
import { submit } from '../gate/submit.ts';
import type { Desk } from './desk.ts';

/** `explain` turns any error into what the agent may be told. */
export function gateDesk(gate: Gate, principal: Principal, explain: (error: unknown) => Refusal): Desk {
  function refuse(error: unknown): never {
    throw explain(error);
  }
  return {
    tools: async () => toolsFor(gate, principal),
    async submit(tool, args, { key, ...origin }) {
      const request = submissionSchema.parse({ tool, args, ...origin });
      const { call, duplicate } = await submit(gate, principal, request, key).catch(refuse);
      return viewOf(call, { duplicate });
    },
    get: async (id, { wait = 0, signal } = {}) =>
      viewOf(await awaitCall(gate, principal, id, { waitMs: wait * SECOND, signal }).catch(refuse)),
    cancel: async (id) => viewOf(await cancel(gate, principal, id).catch(refuse)),
  };
}
