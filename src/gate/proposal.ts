import { Refusal } from '../contract/errors.ts';
import type { JsonObject } from '../contract/json.ts';
import type { Call, Origin, Proposal } from '../core/call.ts';
import { shorten } from '../core/visible.ts';
import type { Arguments } from '../tools/arguments.ts';
import { type FactsAnswer, loadFacts } from '../tools/facts.ts';
import { leaves } from '../tools/secrets.ts';
import type { Tool } from '../tools/tool.ts';
import type { Gate } from './gate.ts';

const LINE_CHARACTERS = 500;

type Asking = Pick<Origin, 'id' | 'agent' | 'tenant' | 'user' | 'tool'>;

/** Freezes arguments into what people are shown and what will run. */
export function propose(
  gate: Gate,
  asking: Asking,
  args: Arguments,
  tool?: Tool,
  facts?: JsonObject,
): Proposal {
  const { vault } = gate;
  const { id, agent, tenant, user } = asking;
  const subject = subjectOf(tool, args.real);
  return {
    args: args.masked,
    sealedArgs:
      JSON.stringify(args.masked) === JSON.stringify(args.real)
        ? undefined
        : vault.seal(id, JSON.stringify(args.real)),
    fingerprint: vault.fingerprint('call', [
      agent,
      tenant,
      user?.trim().toLowerCase(),
      asking.tool,
      args.real,
    ]),
    facts,
    summary: tool && summarise(gate, tool, args, facts),
    subject:
      subject &&
      shorten((args.secrets.length ? subjectOf(tool, args.masked) : subject) ?? '', LINE_CHARACTERS),
    subjectKey: subject === undefined ? undefined : vault.fingerprint('subject', [tenant, subject]),
  };
}

/** A summary may lean on the facts, so there is none without them. People see the arguments either way. */
export function summarise(
  { log }: Gate,
  tool: Tool,
  args: Arguments,
  facts: JsonObject | undefined,
): string | undefined {
  if (!tool.summary || (tool.facts && !facts)) return undefined;
  try {
    return shorten(
      String(tool.summary(structuredClone(args.masked), structuredClone(facts))),
      LINE_CHARACTERS,
    );
  } catch (error) {
    log.warn({ err: error, tool: tool.name }, "a tool's summary threw");
    return undefined;
  }
}

/** A stored call's arguments, with its secrets. */
export function argumentsOf({ vault }: Gate, call: Call): Arguments {
  if (!call.sealedArgs) return { real: call.args, masked: call.args, secrets: [] };
  const real: JsonObject = JSON.parse(vault.open(call.id, call.sealedArgs));
  // Judged by what was masked at admission, since the tool may have changed or gone since.
  const shown = new Set(leaves(call.args));
  return { real, masked: call.args, secrets: leaves(real).filter((leaf) => !shown.has(leaf)) };
}

/** All that must be kept out of what a tool says about this call. */
export function secretsOf({ credentials }: Gate, { secrets }: Arguments): string[] {
  return [...secrets, ...credentials];
}

export function factsFor(
  gate: Gate,
  tool: Tool,
  { user, tenant }: Asking,
  args: Arguments,
): Promise<FactsAnswer> {
  return loadFacts(tool, args, { user, tenant, secrets: secretsOf(gate, args) });
}

export function factsUnavailable(gate: Gate, { id, tool }: Asking, why: string): Refusal {
  gate.log.warn({ callId: id, tool, why }, 'facts could not be loaded');
  return new Refusal(
    'facts_unavailable',
    `Nothing was done, because the facts for ${tool} could not be loaded. Try again shortly.`,
  );
}

function subjectOf(tool: Tool | undefined, args: JsonObject): string | undefined {
  try {
    return tool?.subject?.(structuredClone(args))?.toString();
  } catch (error) {
    // The error's text could quote a secret argument.
    const kind = error instanceof Error ? error.name : 'an error';
    throw new Refusal(
      'invalid_args',
      `${tool?.name} did not run: its subject threw ${kind} on these arguments.`,
    );
  }
}
