import type { Command } from 'commander';

export function hookCommand(_program: Command): void {}
