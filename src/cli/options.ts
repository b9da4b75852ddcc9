import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Json } from '../contract/json.ts';

export interface DirOption {
  dir: string;
}

export interface JsonOption {
  json?: boolean;
}

/** Adds a command that works in a deployment's folder. An error that its action throws is printed, and exits with 1. */
export function command(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option('--dir <folder>', "the deployment's folder", '.');
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON');
}

export function jsonValue(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('Expected JSON, in single quotes.');
  }
}
