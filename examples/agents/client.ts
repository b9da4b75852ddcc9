import { Holdpoint } from 'holdpoint/client';

const orderId = process.argv[2] ?? '1007';
const runId = `ticket-${orderId}`;

const holdpoint = new Holdpoint();
const call = await holdpoint.call(
  'issue_refund',
  { orderId, amount: 12_000 },
  { key: `refund-${orderId}`, runId },
);
console.log(call.status, call.message);
