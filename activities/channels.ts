import { randomUUID } from 'node:crypto';
import { signInLetter } from '../src/channels/email/letter.ts';
import { createPostman, type MailSettings } from '../src/channels/email/postman.ts';
import { emailSender } from '../src/channels/email/sender.ts';
import type { Senders } from '../src/channels/sender.ts';
import { webhookSender } from '../src/channels/webhook.ts';
import type { SlackSettings } from '../src/contract/slack.ts';
import type { Person } from '../src/core/roster.ts';

export interface ChannelSettings {
  mail: MailSettings;
  slack?: SlackSettings;
}

export interface Channels {
  senders: Senders;
  /** The one message that belongs to no call. It is sent at once, or not at all. */
  mailSignInLink(person: Person, link: string, validMinutes: number): Promise<void>;
  close(): Promise<void>;
}

export async function openChannels({ mail, slack }: ChannelSettings): Promise<Channels> {
  const postman = createPostman(mail);
  const senders: Senders = {
    email: emailSender(postman),
    webhook: webhookSender(process.env),
    slack: slack && (await import('../src/channels/slack/sender.ts')).slackSender(slack),
  };
  return {
    senders,
    mailSignInLink: ({ email }, link, validMinutes) =>
      postman.post({ id: `sign-in_${randomUUID()}`, to: email, letter: signInLetter(link, validMinutes) }),
    async close() {
      await Promise.all(Object.values(senders).map((sender) => sender?.close?.()));
    },
  };
}
