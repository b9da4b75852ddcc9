import { randomUUID } from 'node:crypto';

/** The calls that a model makes, turn by turn. After the last, it repeats what its tools told it. */
export type Script = { tool: string; args: Record<string, unknown>; id?: string }[][];

export function refundScript(orderId: string): Script {
  return [
    [{ tool: 'lookup_order', args: { orderId } }],
    [
      { tool: 'send_email', args: { orderId, text: 'We have asked for your refund.' } },
      { tool: 'issue_refund', args: { orderId, amount: 12_000, holdpoint_reason: 'It arrived broken.' } },
    ],
  ];
}

/** Like a real model, it makes up new call ids each time that it is asked. */
export function nextCalls(script: Script, results: number): Required<Script[number][number]>[] {
  let made = 0;
  for (const turn of script) {
    if (made === results) return turn.map((call) => ({ id: randomUUID(), ...call }));
    made += turn.length;
  }
  return [];
}
