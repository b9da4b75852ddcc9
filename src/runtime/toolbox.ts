import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { posix } from 'node:path';
import { createJiti } from 'jiti';
import { isTool } from '../tools/define.ts';
import type { Tool, Toolbox } from '../tools/tool.ts';

/** Runs a deployment's `tools.ts`, in which `holdpoint` is this very copy, so that a bare folder works. */
export async function loadTools(file: string): Promise<Toolbox> {
  if (!existsSync(file)) throw new Error(`${file} does not exist. Run "holdpoint init", or name the deployment's folder with --dir.`);
  const require = createRequire(import.meta.url);
  const names = Object.keys(require('holdpoint/package.json').exports).map((path) => posix.join('holdpoint', path));
  const alias = Object.fromEntries(names.map((name) => [name, require.resolve(name)]));

  const tools = new Map<string, Tool>();
  try {
    const exported = await createJiti(import.meta.url, { alias, fsCache: false }).import(file, { default: true });
    for (const tool of await flatten(exported)) {
      if (tools.has(tool.name)) throw new Error(`Two tools are named "${tool.name}".`);
      tools.set(tool.name, tool);
    }
  } catch (cause) {
    throw new Error(`${file}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
  return tools;
}

export async function closeTools(tools: Toolbox): Promise<void> {
  await Promise.allSettled([...tools.values()].map(async (tool) => tool.close?.()));
}

async function flatten(exported: unknown): Promise<Tool[]> {
  const value = await exported;
  if (isTool(value)) return [value];
  if (Array.isArray(value)) return (await Promise.all(value.map(flatten))).flat();
  throw new Error('The default export must be a list of tools made with defineTool or one of its kinds.');
}
