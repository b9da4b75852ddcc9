import { commandTool, z } from '../../src/index.ts';
import { makeSite, openWorkshop } from './workshop.ts';

export async function openCommand(fields: object = {}, site = makeSite()) {
  const tool = commandTool({
    name: 'run',
    description: 'Runs a command.',
    effect: 'write',
    input: z.object({ argv: z.array(z.string()) }),
    argv: ({ argv }) => argv,
    programs: ['sh', 'env', 'echo', 'cat', 'unshare', process.execPath],
    readable: [process.execPath],
    workspace: 'workspace',
    ...fields,
  });
  const { call } = await openWorkshop([tool], { site });
  const run = (...argv: string[]) => call('run', { argv });
  return {
    ...site,
    run,
    sh: (script: string) => run('sh', '-c', script),
    node: (script: string) => run(process.execPath, '-e', script),
  };
}
