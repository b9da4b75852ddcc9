// Installs and builds whatever is missing or out of date. It can use nothing but Node itself.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19))
  fail(`Holdpoint needs Node 20.19 or later, and this is ${process.version}.`);

if (changedAt('package-lock.json') > changedAt('node_modules/.package-lock.json')) {
  run(
    'Installing dependencies. Where SQLite has to be compiled, this takes a few minutes…',
    'npm',
    'ci',
    '--include=dev',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  );
}
const sources = ['src', 'workflows', 'activities'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((file) => join(folder, file)),
);
if (Math.max(...sources.map(changedAt)) > changedAt('dist/workflow-bundle.js'))
  run('Building…', process.execPath, 'scripts/build.mjs');

function changedAt(file) {
  return statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function run(what, program, ...args) {
  console.error(what);
  if (spawnSync(program, args, { stdio: ['ignore', 2, 2] }).status !== 0)
    fail(`"${[program, ...args].join(' ')}" failed.`);
}

function fail(why) {
  console.error(why);
  process.exit(1);
}
