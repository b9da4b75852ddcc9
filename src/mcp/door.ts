import type { FastifyInstance } from 'fastify';
import type { Gate } from '../gate/gate.ts';

/** An agent's tools over MCP, at `/mcp`. */
export async function mcpDoor(_app: FastifyInstance, _options: { gate: Gate }): Promise<void> {}
