import { checkBounds } from '../contract/bounds.ts';
import { Refusal } from '../contract/errors.ts';
import { canonical } from '../contract/json.ts';
import { LIMITS } from '../contract/limits.ts';
import type { Submission } from '../contract/requests.ts';
import { admit } from '../core/admit.ts';
import { type Call, isApproved, isRunning, isUnstarted } from '../core/call.ts';
import { andThen, type Change, change } from '../core/change.ts';
import { transition } from '../core/transition.ts';
import type { Agent } from '../policy/policy.ts';
import { countOpen } from '../store/calls.ts';
import { bindKey } from '../store/repeats.ts';
import { bindRun } from '../store/tags.ts';
import { runAttempt } from './attempt.ts';
import { findingFor } from './clear.ts';
import { lockExisting, type Transaction, transact } from './commit.ts';
import { type Draft, draftOf } from './draft.ts';
import type { Gate } from './gate.ts';
import { judge, lockNames } from './judge.ts';
import { asAgent, type Principal } from './principal.ts';
import { boundTo, earlierTwin, type KeyUse } from './repeats.ts';
import { supersede } from './supersede.ts';

export interface Receipt {
  call: Call;
  /** The agent asked again, under a new key, for what this call already covers. */
  duplicate: boolean;
}

/** Admits a call or finds the one that it repeats. An allowed read has run by the time this resolves. */
export async function submit(
  gate: Gate,
  principal: Principal,
  request: Submission,
  key?: string,
): Promise<Receipt> {
  const agent = asAgent(principal);
  checkBounds('args', request.args, LIMITS.argsBytes);
  checkBounds('context', request.context, LIMITS.contextBytes);
  const tenant = tenantFor(agent, request.tenant);
  const use: KeyUse | undefined =
    key === undefined
      ? undefined
      : {
          key: { agent: agent.name, tenant, key },
          requestFingerprint: gate.vault.fingerprint('request', [request.tool, request.user, request.args]),
        };

  // Before all else, so that a key finds its call whatever has become of the tool, the policy or the facts.
  const bound = await boundTo(gate.store.db, use);
  if (bound) return bound;

  const { call, duplicate, fresh } = await gate.rulebook.under(async (policy) => {
    const draft = await draftOf(gate, policy, { ...request, agent: agent.name, tenant }, key);
    const names = [
      ...lockNames(draft.docket, draft.proposal.subjectKey),
      ...(use ? [canonical(use.key)] : []),
      // Makes an agent's repeats and its count of open calls exact.
      ...(draft.origin.effect === 'read' ? [] : [`agent ${agent.name}`]),
    ];
    return transact(
      gate,
      { policy, locks: { names } },
      (db) => boundTo(db, use),
      async (tx, raced) => (raced ? { ...raced, fresh: false } : enter(gate, tx, draft, use)),
    );
  });
  return { call: fresh && isRunning(call) ? await runAttempt(gate, call) : call, duplicate };
}

function tenantFor(agent: Agent, named: string | undefined): string {
  const tenant = named ?? (agent.tenants.length === 1 ? agent.tenants[0] : undefined) ?? 'default';
  if (agent.tenants.includes(tenant)) return tenant;
  throw named === undefined
    ? new Refusal('invalid_request', 'tenant: required, since this agent works for several.')
    : new Refusal('forbidden', `This agent does not work for the tenant ${JSON.stringify(named)}.`);
}

async function enter(
  gate: Gate,
  tx: Transaction,
  draft: Draft,
  use: KeyUse | undefined,
): Promise<Receipt & { fresh: boolean }> {
  const twin = draft.tool && (await earlierTwin(tx, draft.tool, draft.proposal.fingerprint));
  const call = twin ? await join(gate, tx, twin.id, draft.origin.runId) : await create(gate, tx, draft);
  const receipt = { call, duplicate: twin !== undefined };
  if (use) await bindKey(tx.db, use.key, { ...receipt, requestFingerprint: use.requestFingerprint });
  return { ...receipt, fresh: !twin };
}

/** Under the call's lock, so that the run is either bound before the call ends or is told that it has. */
async function join(gate: Gate, tx: Transaction, callId: string, runId: string | undefined): Promise<Call> {
  const call = await lockExisting(gate, tx.db, callId);
  if (runId !== undefined) await bindRun(tx.db, call, runId);
  await tx.save(call, change(call, { type: 'call.repeated', runId }));
  return call;
}

async function create(gate: Gate, tx: Transaction, draft: Draft): Promise<Call> {
  const { origin, tool, docket, unavailable } = draft;
  if (unavailable) throw unavailable;
  const assessment = await judge(tx, origin.id, docket);
  let admitted: Change = admit({ ...draft, ...assessment }, tx.policy.roster, tx.now);

  if (tool?.effect === 'read' && tool.runBy === 'holdpoint' && isApproved(admitted.call)) {
    const finding = await findingFor(tx, admitted.call, tool, docket, assessment, admitted.call);
    admitted = andThen(admitted, (call) =>
      transition(call, { type: 'clear', finding }, tx.policy.roster, tx.now),
    );
  }
  await supersede(gate, tx, admitted.call);
  if (isUnstarted(admitted.call)) await checkRoom(tx, origin.agent);
  await tx.save(undefined, admitted);
  await assessment.count(admitted.call);
  return admitted.call;
}

async function checkRoom({ db, policy }: Transaction, agent: string): Promise<void> {
  const most = policy.agents.get(agent)?.maxOpen ?? 0;
  if ((await countOpen(db, agent)) >= most) {
    throw new Refusal(
      'too_many_open',
      `This agent has ${most} open calls, which is its maxOpen. Wait for some to end.`,
    );
  }
}
