import { addAbortSignal } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { type AgentSideOptions, agentClient, agentCommand } from '../agent-side.ts';
import { printJson } from '../output.ts';

/** The only exit code on which Claude Code blocks a tool. On any other failure it goes ahead. */
const BLOCK = 2;

export function hookCommand(program: Command): void {
  const hook = program.command('hook').description("gate the tools of an agent's host");
  agentCommand(hook, 'claude-code', 'a PreToolUse, PostToolUse and PostToolUseFailure hook for Claude Code')
    .option('--max-wait <duration>', "deny after this long; keep it under the hook's timeout", '9m')
    .exitOverride(({ exitCode }) => process.exit(exitCode && BLOCK))
    .action((options) => {
      for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'])
        process.on(signal, () => block(new Error('The hook was stopped.')));
      process.on('uncaughtException', block);
      return claudeCode(options).catch(block);
    });
}

async function claudeCode({
  dir,
  user,
  tenant,
  maxWait,
}: AgentSideOptions & { maxWait: string }): Promise<void> {
  const { milliseconds } = await import('../../contract/duration.ts');
  const { afterToolUse, beforeToolUse, denial, readEvent } = await import('../../client/claude-code.ts');
  // The host's clock started with this process.
  const signal = AbortSignal.timeout(Math.max(Math.round(milliseconds(maxWait) - performance.now()), 0));
  const event = readEvent(await text(addAbortSignal(signal, process.stdin)));

  if (event.hook_event_name === 'PreToolUse') {
    const answer = await agentClient(dir, { retryFor: '5s' })
      .then((client) =>
        beforeToolUse(client, event, { user: user || undefined, tenant: tenant || undefined, signal }),
      )
      .catch((error) => {
        const why = signal.aborted ? `It did not answer within ${maxWait}.` : error.message;
        return denial(
          `${event.tool_name} did not run, because Holdpoint could not clear it. ${why} Tell the user.`,
        );
      });
    return printJson(answer);
  }
  await agentClient(dir)
    .then((client) => afterToolUse(client, event))
    .catch((error) => {
      console.error(`Holdpoint did not record the result of ${event.tool_name}: ${error.message}`);
      process.exitCode = 1;
    });
}

function block(error: Error): never {
  console.error(`Holdpoint blocked the tool: ${error.message}`);
  process.exit(BLOCK);
}
