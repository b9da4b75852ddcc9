import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createJiti } from 'jiti';
import * as holdpoint from '../../src/index.ts';

/** An example's tools and policy, with `holdpoint` standing for the source that the test's gate is made of. */
export async function loadExample(name: string) {
  const jiti = createJiti(import.meta.url, { virtualModules: { holdpoint }, fsCache: false });
  const tools = await jiti.import<holdpoint.Tool[]>(resolve('examples', name, 'tools.ts'), { default: true });
  return { tools, policy: readFileSync(resolve('examples', name, 'holdpoint.yaml'), 'utf8') };
}
