import type { FastifyInstance } from 'fastify';
import type { SlackSettings } from '../contract/slack.ts';
import type { Gate } from '../gate/gate.ts';

/** Slack's buttons and dialogs. */
export async function slackDoor(_app: FastifyInstance, _options: { gate: Gate; slack: SlackSettings }): Promise<void> {}
