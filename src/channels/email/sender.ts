import type { EmailNotice } from '../../core/notices.ts';
import { DeliveryError, type Sender } from '../sender.ts';
import { callLetter } from './letter.ts';
import type { Postman } from './postman.ts';

export function emailSender(postman: Postman): Sender<EmailNotice> {
  return {
    async send({ delivery: { id, notice }, call, deliveries, person, reviewLink, pageLink }) {
      const recipient = person(notice.to);
      if (!recipient)
        throw new DeliveryError(`${notice.to} is no longer in the policy.`, { permanent: true });
      const first = deliveries.find(
        (other) =>
          other.notice.channel === 'email' && other.notice.to === notice.to && other.status === 'sent',
      );
      // An admin who was never asked has to sign in, which settling needs anyway.
      const wasAsked =
        notice.kind !== 'outcome' || call.decisions.some((decision) => decision.person === notice.to);
      const letter = callLetter(notice.kind, call, wasAsked ? reviewLink(recipient) : pageLink);
      await postman.post({ id, after: first?.id, to: recipient.email, letter });
      return undefined;
    },
    close: postman.close,
  };
}
