import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';
import type { steps } from './front.ts';

type Activities = typeof steps & { record(id: string, what: string): Promise<void> };

const { check, record, notify, act } = proxyActivities<Activities>({ startToCloseTimeout: '1m' });

export async function approval(id: string, args: { amount: number }): Promise<unknown> {
  let verdict: string | undefined;
  setHandler(defineSignal<[string]>('decide'), (given) => {
    verdict = given;
  });
  if (!(await check(args))) return null;
  await record(id, 'requested');
  await notify(id);
  await condition(() => verdict !== undefined, '3d');
  await record(id, verdict ?? 'expired');
  if (verdict !== 'approve') return null;
  const result = await act();
  await record(id, 'done');
  return result;
}

export async function empty(): Promise<void> {}
