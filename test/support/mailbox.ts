import { once } from 'node:events';
import { simpleParser } from 'mailparser';
import { SMTPServer } from 'smtp-server';
import { eventually } from './eventually.ts';

export type Mailbox = Awaited<ReturnType<typeof startMailbox>>;

export interface Mail {
  /** The envelope's recipients. */
  to: string[];
  subject: string;
  text: string;
  html: string;
  headers: Map<string, unknown>;
  /** The first link in the text. */
  link: string;
}

/** A real SMTP server on loopback. `refusals` maps an address, or '*', to the reply code that it gets. */
export async function startMailbox() {
  const messages: Mail[] = [];
  const refusals = new Map<string, number>();
  const server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 10,
    onRcptTo({ address }, _session, done) {
      const responseCode = refusals.get(address) ?? refusals.get('*');
      done(responseCode ? Object.assign(new Error('Mailbox unavailable'), { responseCode }) : undefined);
    },
    onData(stream, { envelope }, done) {
      simpleParser(stream).then(({ subject = '', text = '', html, headers }) => {
        const to = envelope.rcptTo.map(({ address }) => address);
        messages.push({
          to,
          subject,
          text,
          html: html || '',
          headers,
          link: /https?:\/\/\S+/.exec(text)?.[0] ?? '',
        });
        done();
      }, done);
    },
  }).on('error', () => {});
  const listener = server.listen(0, '127.0.0.1');
  await once(listener, 'listening');

  return {
    /** For HOLDPOINT_SMTP_URL. */
    url: `smtp://127.0.0.1:${listener.address().port}`,
    messages,
    refusals,
    /** The latest message to an address that mentions something, such as a call's id. */
    next: (to: string, mentioning = '') =>
      eventually(() =>
        messages.findLast(
          (mail) => mail.to.includes(to) && `${mail.subject} ${mail.text}`.includes(mentioning),
        ),
      ),
    close: () => new Promise<void>((resolve) => server.close(resolve)),
  };
}
