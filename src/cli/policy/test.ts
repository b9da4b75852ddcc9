import { join } from 'node:path';
import { runCases } from '../../policy/cases.ts';
import { readText } from '../../policy/source.ts';
import { print, printJson } from '../output.ts';
import { type PolicyOptions, withPolicy } from './load.ts';

export function test(named: string | undefined, options: PolicyOptions): Promise<void> {
  const file = named ?? join(options.dir, 'policy.test.yaml');
  return withPolicy(options, async (policy, tools) => {
    const cases = runCases(policy, tools, file, await readText(file));
    const failed = cases.filter(({ failure }) => failure).length;
    if (failed) process.exitCode = 1;
    if (options.json) return printJson({ passed: cases.length - failed, failed, cases });
    for (const { name, line, failure } of cases)
      print(failure ? `FAIL  ${name}\n      ${file}:${line}: ${failure}` : `ok    ${name}`);
    print(`\n${cases.length - failed} passed, ${failed} failed`);
  });
}
