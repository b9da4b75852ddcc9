import { createHash } from 'node:crypto';
import { Refusal } from '../contract/errors.ts';
import { canonical } from '../contract/json.ts';
import type { Call } from '../core/call.ts';
import { type Denial, deny } from '../core/ruling.ts';
import { readMeta, writeMeta } from '../store/meta.ts';
import { stillFit } from '../tools/arguments.ts';
import type { Tool } from '../tools/tool.ts';
import type { Gate } from './gate.ts';
import { argumentsOf } from './proposal.ts';

/** Whether the tool is still the one that a call was admitted for. */
export function isSameTool(call: Call, tool: Tool): boolean {
  return tool.version === call.toolVersion && tool.effect === call.effect && tool.runBy === call.runBy;
}

/** Why a call cannot run with its tool as it is now, if it cannot. */
export async function toolChange(gate: Gate, call: Call): Promise<Denial | undefined> {
  const tool = gate.tools.get(call.tool);
  if (tool && isSameTool(call, tool) && stillFit(tool, argumentsOf(gate, call).real)) return undefined;
  await leaveToNewer(gate, call.tool);
  return deny(
    'tool_changed',
    tool ? "The tool's definition changed while the call waited." : 'The tool no longer exists.',
  );
}

/** Says, for a process that is starting, that its tools are now the newest. */
export function announceTools({ store, tools }: Gate): Promise<void> {
  return writeMeta(
    store.db,
    'newest_tools',
    JSON.stringify([...tools].map(([name, tool]) => [name, digestOf(tool)])),
  );
}

/** During a rolling deploy, an old process must not deny for good what a new one can do. */
export async function leaveToNewer({ store, tools }: Gate, name: string): Promise<void> {
  const newest = new Map(JSON.parse((await readMeta(store.db, 'newest_tools')) ?? '[]')).get(name);
  const own = tools.get(name);
  if (newest !== undefined && newest !== (own && digestOf(own)))
    throw new Refusal('not_ready', `A newer server has another ${name} than this one. Try again shortly.`);
}

function digestOf({ version, effect, runBy, inputSchema }: Tool): string {
  return createHash('sha256')
    .update(canonical([version, effect, runBy, inputSchema]))
    .digest('base64url');
}
