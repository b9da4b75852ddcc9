import { createHash } from 'node:crypto';
import { milliseconds } from '../contract/duration.ts';
import { Refusal } from '../contract/errors.ts';
import { canonical, type JsonObject } from '../contract/json.ts';
import type { Submission } from '../contract/requests.ts';
import type { Origin, Proposal } from '../core/call.ts';
import { deny } from '../core/ruling.ts';
import type { Policy } from '../policy/policy.ts';
import { newId } from '../store/ids.ts';
import { type Arguments, disclose, parseArguments, quotesSecret, stillFit } from '../tools/arguments.ts';
import { scrub } from '../tools/scrub.ts';
import type { Tool } from '../tools/tool.ts';
import { factsFor, factsUnavailable, keptFacts, loaded, refusedByFacts } from './facts.ts';
import type { Gate } from './gate.ts';
import { type Docket, docketFor, questionOf } from './judge.ts';
import { propose } from './proposal.ts';
import { leaveToNewer } from './tool-changes.ts';

/** All that can be worked out about a submission before its transaction. */
export interface Draft {
  origin: Origin;
  proposal: Proposal;
  docket: Docket;
  /** Absent if the agent may not use it. */
  tool?: Tool;
  /** Thrown only if the submission turns out not to be a repeat. */
  unavailable?: Refusal;
  expiresAfterMs?: number;
}

export async function draftOf(
  gate: Gate,
  policy: Policy,
  request: Submission & { agent: string; tenant: string },
  key: string | undefined,
): Promise<Draft> {
  const { agent, tenant, user, runId } = request;
  const known = gate.tools.get(request.tool);
  if (!known) await leaveToNewer(gate, request.tool);
  const forbidden =
    policy.forbids(request) ?? (known ? undefined : deny('tool_not_permitted', 'There is no such tool.'));
  const tool = forbidden ? undefined : known;
  const args = tool ? parseArguments(tool, request.args) : keptOfForbidden(known, request.args);
  // Rules read the context, so it cannot be scrubbed: the model would choose what they see.
  if (quotesSecret(request.context ?? null, args.secrets)) {
    throw new Refusal('invalid_request', "context: holds the value of one of the tool's secret arguments.");
  }

  const id = newId('call');
  const origin: Origin = {
    id,
    tool: request.tool,
    toolVersion: known?.version,
    effect: known?.effect ?? 'write',
    runBy: known?.runBy ?? 'holdpoint',
    agent,
    tenant,
    user,
    runId,
    context: request.context,
    reason: request.reason && scrub(request.reason, args.secrets),
    // Not from the call's id where there is a key, so that it is the same after a restored backup.
    actionKey: createHash('sha256')
      .update(canonical([gate.deploymentId, agent, tenant, key ?? { id }]))
      .digest('hex'),
  };

  const answer = tool ? await factsFor(gate, tool, origin, args) : ({ kind: 'loaded' } as const);
  const question = questionOf(origin, args.real, loaded(answer).real);
  return {
    origin,
    tool,
    proposal: propose(gate, origin, args, tool, keptFacts(gate, id, answer)),
    docket: docketFor(gate, policy, question, Date.now(), forbidden ?? refusedByFacts(answer)),
    unavailable: answer.kind === 'unavailable' ? factsUnavailable(origin) : undefined,
    expiresAfterMs: request.expiresAfter === undefined ? undefined : milliseconds(request.expiresAfter),
  };
}

/** Unless they fit a schema and keep their secrets in its fields, there is no telling what is safe to keep. */
function keptOfForbidden(tool: Tool | undefined, args: JsonObject): Arguments {
  const given = tool && disclose(tool, args);
  if (given && stillFit(tool, args) && !quotesSecret(given.masked, given.secrets)) return given;
  return { real: {}, masked: {}, secrets: given?.secrets ?? [] };
}
