import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '../../contract/duration.ts';

const PATIENCE_MS = 15 * SECOND;

/** What a check saw. Whatever is not well comes with what to do about it. */
export type Finding =
  | { status: 'ok' | 'skipped'; message: string }
  | { status: 'warning' | 'failed'; message: string; remedy: string };

export const ok = (message: string): Finding => ({ status: 'ok', message });
export const skipped = (message: string): Finding => ({ status: 'skipped', message });
export const warning = (message: string, remedy: string): Finding => ({ status: 'warning', message, remedy });
export const failed = (message: string, remedy: string): Finding => ({ status: 'failed', message, remedy });

/** `remedy` is for a check that throws, or that hangs. */
export function attempt(remedy: string, check: () => Finding | Promise<Finding>): Promise<Finding> {
  const silence = failed(`No answer within ${PATIENCE_MS / SECOND} seconds.`, remedy);
  return Promise.race([
    (async () => check())().catch((error) => failed(reasonOf(error), remedy)),
    sleep(PATIENCE_MS, silence, { ref: false }),
  ]);
}

/** `fetch` and gRPC keep the reason in the cause. */
export function reasonOf(error: unknown): string {
  const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
  const deeper = cause?.message || cause?.code;
  return deeper && !message.includes(deeper) ? `${message}: ${deeper}` : message;
}
