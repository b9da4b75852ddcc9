import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import type { ToolView } from '../contract/call.ts';
import { schemaForModel } from '../contract/model.ts';
import { WAIT_TOOL } from './results.ts';

export const CANCEL_TOOL = 'holdpoint_cancel';

/** Clients give up on a request after 60 seconds. */
export const WAIT_SECONDS = 25;

export const cancelInput = z.object({ callId: z.string().min(1) });
export const waitInput = cancelInput.extend({ seconds: z.number().min(0).max(45).default(WAIT_SECONDS) });

const OWN_TOOLS: Tool[] = [
  {
    name: WAIT_TOOL,
    description:
      'Wait for the outcome of a call that is pending, approved or running. If it is still open, wait again or tell the user.',
    inputSchema: z.toJSONSchema(waitInput, { io: 'input' }) as Tool['inputSchema'],
    annotations: { readOnlyHint: true },
  },
  {
    name: CANCEL_TOOL,
    description: 'Withdraw a call of yours that has not started.',
    inputSchema: z.toJSONSchema(cancelInput, { io: 'input' }) as Tool['inputSchema'],
    annotations: { destructiveHint: false },
  },
];

/** An MCP client has no way to claim a call, so a tool that its caller runs is left out. */
export function listingOf(tools: ToolView[]): Tool[] {
  const offered = tools
    .filter(({ name, runBy }) => runBy === 'holdpoint' && !OWN_TOOLS.some((own) => own.name === name))
    .map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: schemaForModel(tool),
      annotations: { readOnlyHint: tool.effect === 'read', destructiveHint: tool.effect !== 'read' },
    }));
  return [...offered, ...OWN_TOOLS];
}
