import type { Command } from 'commander';

export function demoCommand(program: Command): void {
  program
    .command('demo')
    .description('watch a refund go through approval, on a real server')
    .option('--auto', 'approve through the link instead of waiting for you (the default without a terminal)')
    .option('--dir <folder>', "where to make the demo's own temporary folder")
    .action(async ({ auto, dir }: { auto?: boolean; dir?: string }) => {
      const { runDemo } = await import('../../demo/demo.ts');
      await runDemo({ auto: auto || !process.stdin.isTTY || !process.stdout.isTTY, within: dir });
    });
}
