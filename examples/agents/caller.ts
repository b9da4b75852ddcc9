import { Holdpoint } from 'holdpoint/client';

const orderId = process.argv[2] ?? '1009';

function addCredit({ orderId, amount }: { orderId: string; amount: number }): object {
  console.log(`Credited ${amount} on order ${orderId}.`);
  return { credited: amount };
}

const grantCredit = new Holdpoint().guard('grant_credit', addCredit);
const call = await grantCredit(
  { orderId, amount: 3000 },
  { key: `credit-${orderId}`, runId: `ticket-${orderId}` },
);
console.log(call.status);
