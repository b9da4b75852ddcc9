import { createHash } from 'node:crypto';
import { milliseconds } from '../contract/duration.ts';
import type { Refusal } from '../contract/errors.ts';
import { canonical } from '../contract/json.ts';
import type { Submission } from '../contract/requests.ts';
import type { Origin, Proposal } from '../core/call.ts';
import { deny } from '../core/ruling.ts';
import type { Policy } from '../policy/policy.ts';
import { newId } from '../store/ids.ts';
import { type Arguments, disclose, parseArguments } from '../tools/arguments.ts';
import { scrub } from '../tools/clean.ts';
import type { Tool } from '../tools/tool.ts';
import type { Gate } from './gate.ts';
import { type Docket, docketFor, questionOf, refusedByFacts } from './judge.ts';
import { factsFor, factsUnavailable, propose } from './proposal.ts';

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
  const forbidden =
    policy.forbids(request) ?? (known ? undefined : deny('tool_not_permitted', 'There is no such tool.'));
  const tool = forbidden ? undefined : known;
  // Without a schema there is no telling which arguments are secret, so none is kept.
  const nothing: Arguments = { real: {}, masked: {}, secrets: [] };
  const args = tool ? parseArguments(tool, request.args) : known ? disclose(known, request.args) : nothing;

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
    context: request.context === undefined ? undefined : scrub(request.context, args.secrets),
    reason: request.reason && scrub(request.reason, args.secrets),
    // Not from the call's id where there is a key, so that it is the same after a restored backup.
    actionKey: createHash('sha256')
      .update(canonical([gate.deploymentId, agent, tenant, key ?? { id }]))
      .digest('hex'),
  };

  const answer = tool ? await factsFor(gate, tool, origin, args) : ({ kind: 'loaded' } as const);
  const facts = 'facts' in answer ? answer.facts : undefined;
  const question = questionOf(origin, args.real, facts);
  return {
    origin,
    tool,
    proposal: propose(gate, origin, args, tool, facts),
    docket: docketFor(gate, policy, question, Date.now(), forbidden ?? refusedByFacts(answer)),
    unavailable: answer.kind === 'unavailable' ? factsUnavailable(gate, origin, answer.why) : undefined,
    expiresAfterMs: request.expiresAfter === undefined ? undefined : milliseconds(request.expiresAfter),
  };
}
