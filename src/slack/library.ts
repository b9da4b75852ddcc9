import { type Logger as LibraryLogger, LogLevel, type WebClientOptions } from '@slack/web-api';
import type { Logger } from 'pino';
import { SECOND } from '../contract/duration.ts';
import type { SlackSettings } from '../contract/slack.ts';

/** Left alone, Slack's client would wait without a limit and retry for half an hour. */
export function clientOptions({ apiUrl }: SlackSettings): WebClientOptions {
  return {
    slackApiUrl: apiUrl,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: 5 * SECOND,
  };
}

/** The libraries' own debugging holds whole payloads, with review links in them. What fails is thrown too. */
export function libraryLog(log: Logger): LibraryLogger {
  const drop = (): void => {};
  const keep = (...parts: unknown[]): void => log.debug({ source: 'slack' }, parts.join(' '));
  return {
    debug: drop,
    info: drop,
    warn: keep,
    error: keep,
    setLevel: drop,
    setName: drop,
    getLevel: () => LogLevel.WARN,
  };
}
