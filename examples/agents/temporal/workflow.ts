import { callTool } from 'holdpoint/temporal';

export async function refundOrder(orderId: string): Promise<string> {
  const call = await callTool('issue_refund', { orderId, amount: 12_000 }, { reason: 'It arrived broken.' });
  return call.status;
}
