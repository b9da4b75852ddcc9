import type { Logger } from 'pino';
import { emailSender, type MailSettings } from '../src/channels/email.ts';
import type { Senders } from '../src/channels/sender.ts';
import { webhookSender } from '../src/channels/webhook.ts';

export interface ChannelSettings {
  mail: MailSettings;
}

export function openChannels({ mail }: ChannelSettings, log: Logger): { senders: Senders; close(): Promise<void> } {
  const senders: Senders = { email: emailSender(mail, log), webhook: webhookSender(process.env) };
  return {
    senders,
    async close() {
      await Promise.all(Object.values(senders).map((sender) => sender.close?.()));
    },
  };
}
