import { once } from 'node:events';
import { SMTPServer } from 'smtp-server';

/** An SMTP server that counts its messages, and answers 451 while it is down. */
export class FlakyMail {
  down = false;
  accepted = 0;
  refused = 0;
  readonly #server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 1,
    onData: (stream, _session, done) => {
      stream.resume().on('end', () => {
        this[this.down ? 'refused' : 'accepted']++;
        done(this.down ? Object.assign(new Error('Try again later'), { responseCode: 451 }) : null);
      });
    },
  });

  async listen(): Promise<string> {
    // A killed worker resets its connection.
    this.#server.on('error', () => {});
    const socket = this.#server.listen(0, '127.0.0.1');
    await once(socket, 'listening');
    return `smtp://127.0.0.1:${socket.address().port}`;
  }

  close(): void {
    this.#server.close();
  }
}
