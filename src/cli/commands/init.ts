import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { PACKAGE_ROOT } from '../../runtime/package.ts';
import { command, type DirOption } from '../options.ts';
import { print } from '../output.ts';

const SCHEMA_FILE = 'holdpoint.schema.json';
const ESSENTIAL = ['tools.ts', 'holdpoint.yaml'];
const PRIVATE = ['.holdpoint/', '.env'];

export function initCommand(program: Command): void {
  command(program, 'init [folder]', 'start a deployment: tools.ts, holdpoint.yaml and its tests')
    .addOption(
      new Option('--template <name>', 'what to start from')
        .choices(['starter', 'refunds', 'deploys'])
        .default('starter'),
    )
    .action(
      async (folder: string | undefined, { dir: named, template }: DirOption & { template: string }) => {
        const dir = resolve(named, folder ?? '.');
        const files = await filesOf(template);
        const taken = [...files.keys()].filter((name) => existsSync(join(dir, name)));
        const clash = taken.find((name) => ESSENTIAL.includes(name));
        if (clash)
          throw new Error(
            `${join(dir, clash)} already exists, so nothing was written. Name another folder with --dir.`,
          );

        mkdirSync(dir, { recursive: true });
        for (const [name, text] of files) {
          if (!taken.includes(name)) writeFileSync(join(dir, name), text);
          print(`  ${taken.includes(name) ? 'kept your' : 'wrote'} ${name}`);
        }
        keepOutOfGit(dir);

        const { agents } = (await import('yaml')).parse(files.get('holdpoint.yaml') ?? '');
        const { dependencies = {} } = JSON.parse(files.get('package.json') ?? '{}');
        const steps = [
          dir !== process.cwd() && `cd ${folder ?? named}`,
          Object.keys(dependencies).length > 0 && `npm install ${Object.keys(dependencies).join(' ')}`,
          template !== 'starter' && 'cp .env.example .env    # and fill it in',
          'holdpoint policy check',
          `holdpoint key create --agent ${Object.keys(agents)[0]}`,
          'holdpoint serve',
        ];
        print(`\nPut your own people in holdpoint.yaml. Then:\n\n  ${steps.filter(Boolean).join('\n  ')}`);
      },
    );
}

async function filesOf(template: string): Promise<Map<string, string>> {
  const folder = join(PACKAGE_ROOT, 'examples', template);
  const entries = readdirSync(folder, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && entry.name !== '.env',
  );
  const files = new Map(entries.map(({ name }) => [name, readFileSync(join(folder, name), 'utf8')]));
  const { policyJsonSchema } = await import('../../policy/schema.ts');
  return files
    .set('holdpoint.yaml', `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${files.get('holdpoint.yaml')}`)
    .set(SCHEMA_FILE, `${JSON.stringify(policyJsonSchema(), null, 2)}\n`);
}

function keepOutOfGit(dir: string): void {
  const file = join(dir, '.gitignore');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split(/\r?\n/) : [];
  const missing = PRIVATE.filter((line) => !lines.includes(line));
  if (missing.length)
    writeFileSync(file, `${lines.at(-1) ? '\n' : ''}${missing.join('\n')}\n`, { flag: 'a' });
}
