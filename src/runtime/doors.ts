import type { FastifyInstance } from 'fastify';
import type { Channels } from '../../activities/channels.ts';
import { apiDoor } from '../api/api.ts';
import type { Gate } from '../gate/gate.ts';
import { mcpDoor } from '../mcp/door.ts';
import { webDoor } from '../web/door.ts';
import type { Settings } from './settings.ts';

/** Every way in, on one port. */
export async function addDoors(
  app: FastifyInstance,
  gate: Gate,
  { rateLimit, oidc, slack }: Settings,
  { mailSignInLink }: Channels,
): Promise<void> {
  await app.register(apiDoor, { gate, rateLimit });
  await app.register(mcpDoor, { gate, rateLimit });
  await app.register(webDoor, { gate, oidc, mailSignInLink });
  if (slack) await app.register((await import('../slack/door.ts')).slackDoor, { gate, slack });
}
