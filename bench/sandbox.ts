import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { commandTool, type Tool, z } from '../src/index.ts';
import { median } from './driver.ts';

const ROUNDS = 101;

/** Median times of a command tool that runs `true`, without the sandbox and with all of it. */
export async function measureSandbox(): Promise<{ bareMs: number; sandboxedMs: number }> {
  const dir = mkdtempSync(join(tmpdir(), 'holdpoint-bench-'));
  try {
    mkdirSync(join(dir, 'workspace'));
    const [bare, sandboxed] = [await openTool(dir, true), await openTool(dir, false)];
    const times = { bare: [] as number[], sandboxed: [] as number[] };
    // In turns, so that whatever else the machine does slows both alike.
    for (let round = 0; round < ROUNDS; round++) {
      times.bare.push(await timeOneRun(bare));
      times.sandboxed.push(await timeOneRun(sandboxed));
    }
    return { bareMs: median(times.bare), sandboxedMs: median(times.sandboxed) };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

async function openTool(dir: string, unsandboxed: boolean): Promise<Tool> {
  const tool = commandTool({
    name: 'nothing',
    description: 'Does nothing.',
    effect: 'read',
    input: z.object({}),
    argv: () => ['true'],
    workspace: 'workspace',
    unsandboxed,
  });
  await tool.open?.({ dir, protectedPaths: [] });
  return tool;
}

async function timeOneRun(tool: Tool): Promise<number> {
  const signal = AbortSignal.timeout(tool.timeoutMs);
  const startedAt = performance.now();
  await tool.run?.(
    {},
    { tenant: 'default', signal, conceal() {}, idempotencyKey: '', callId: '', attempt: 1 },
  );
  return performance.now() - startedAt;
}
