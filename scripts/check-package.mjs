// Installs Holdpoint as a user would, from a packed file and from a git URL, and uses each copy.
// `npm run check-package -- pack` or `-- git` checks one. The git URL names the last commit.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'holdpoint-package-'));
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(HOLDPOINT_|SLACK_|TEMPORAL_(?!CLI_PATH))/.test(name)),
);

const SOURCES = {
  pack() {
    run(root, 'npm', 'pack', '--pack-destination', scratch);
    const tarball = join(
      scratch,
      readdirSync(scratch).find((name) => name.endsWith('.tgz')),
    );
    const stray = run(scratch, 'tar', '-tzf', tarball).match(/.*\/(\.env|\.holdpoint|node_modules)(\/.*)?$/m);
    if (stray) throw new Error(`The package holds ${stray[0]}.`);
    return tarball;
  },
  git() {
    const repository = join(scratch, 'holdpoint.git');
    run(scratch, 'git', 'clone', '--bare', '--quiet', root, repository);
    return `git+${pathToFileURL(repository)}#${run(root, 'git', 'rev-parse', 'HEAD').trim()}`;
  },
};

// Each expected error also fails the check if the types have decayed to `any`.
const USAGE = `
import { defineTool, z } from 'holdpoint';
import { Holdpoint } from 'holdpoint/client';
${Object.keys(manifest.exports)
  .filter((path) => !path.endsWith('.json'))
  .map((path, index) => `export * as part${index} from '${join('holdpoint', path)}';`)
  .join('\n')}

defineTool({
  name: 'refund',
  description: 'Refund an order.',
  effect: 'write',
  input: z.object({ amount: z.int() }),
  // @ts-expect-error
  run: (args) => args.amount.toUpperCase(),
});
const call = await new Holdpoint().get('call_1');
// @ts-expect-error
call.status satisfies number;
`;

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SOURCES)) {
    if (!Object.hasOwn(SOURCES, name)) throw new Error(`Expected pack or git, not ${name}.`);
    await check(name);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

async function check(name) {
  const folder = join(scratch, name);
  const holdpoint = join(folder, 'node_modules/.bin/holdpoint');
  const install = (...packages) => run(folder, 'npm', 'install', '--no-audit', '--no-fund', ...packages);
  const step = async (what, work) => {
    await work();
    console.log(`${name}: ${what}`);
  };
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');

  await step('installs', () => install(SOURCES[name]()));
  await step('demo --auto runs', () => run(folder, holdpoint, 'demo', '--auto'));
  await step('init, then serve, becomes ready and stops cleanly', () => {
    run(folder, holdpoint, 'init');
    return serve(folder, holdpoint);
  });
  // Only now, so that the steps above show that no optional package is needed.
  await step('the exported types compile', () => {
    const names = ['typescript', '@types/node', ...Object.keys(manifest.peerDependencies)];
    install(...names.map((it) => `${it}@${manifest.devDependencies[it]}`));
    writeFileSync(join(folder, 'usage.ts'), USAGE);
    const flags = '--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node';
    run(folder, 'node_modules/.bin/tsc', ...flags.split(' '), 'usage.ts', 'tools.ts');
  });
}

async function serve(cwd, holdpoint) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');

  const server = spawn(holdpoint, ['serve'], {
    cwd,
    env: { ...env, HOLDPOINT_PORT: port, HOLDPOINT_LOG_LEVEL: 'error' },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const exited = once(server, 'exit');
  const isReady = () =>
    fetch(`http://127.0.0.1:${port}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    for (const giveUpAt = Date.now() + 120_000; !(await isReady()); await sleep(250)) {
      if (server.exitCode !== null || Date.now() > giveUpAt)
        throw new Error('The server did not become ready.');
    }
  } finally {
    server.kill('SIGTERM');
  }
  const [code, signal] = await exited;
  if (code !== 0) throw new Error(`The server stopped with ${code ?? signal}.`);
}

function run(cwd, program, ...args) {
  try {
    return execFileSync(program, args, {
      cwd,
      env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe'],
      maxBuffer: 2 ** 26,
    });
  } catch ({ stdout, stderr }) {
    throw new Error(`"${[program, ...args].join(' ')}" failed:\n${stdout}${stderr}`);
  }
}
