import { type Logger, pino } from 'pino';
import { scrub } from '../tools/scrub.ts';

/** JSON lines on standard error. An error is logged by its text alone, since drivers attach values and headers. */
export function createLog(level: string, credentials: readonly string[]): Logger {
  return pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describe },
      hooks: { streamWrite: (line) => scrub(line, credentials) },
    },
    process.stderr,
  );
}

function describe(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  const { name, message, code, stack, cause } = error as NodeJS.ErrnoException;
  return { name, message, code, stack, cause: cause instanceof Error ? cause.message : undefined };
}
