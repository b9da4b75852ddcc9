import { Holdpoint } from 'holdpoint/client';

const orderId = process.argv[2] ?? '1008';
const runId = `ticket-${orderId}`;
const holdpoint = new Holdpoint();

const [earlier] = await holdpoint.callsOf(runId);
const context = { replyTo: `chat-${process.pid}` };
const open =
  earlier ?? (await holdpoint.submit('issue_refund', { orderId, amount: 12_000 }, { runId, context }));
const call = await holdpoint.wait(open);
console.log(call.status, JSON.stringify(call.context));
