import type { SlackSettings } from '../../contract/slack.ts';
import type { SlackNotice } from '../../core/notices.ts';
import type { Sender } from '../sender.ts';

export function slackSender(_settings: SlackSettings): Sender<SlackNotice> {
  throw new Error('Not built yet.');
}
