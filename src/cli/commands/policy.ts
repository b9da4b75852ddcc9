import type { Command } from 'commander';

export function policyCommand(_program: Command): void {}
