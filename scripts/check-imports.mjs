// Imports point inward. Each part lists the others that it may import.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const INNER = ['contract', 'core'];
const DOOR = [...INNER, 'gate'];
const MAY_IMPORT = {
  contract: [],
  core: ['contract'],
  client: ['contract'],
  audit: INNER,
  tools: INNER,
  channels: INNER,
  policy: [...INNER, 'tools'],
  store: [...INNER, 'audit'],
  gate: [...INNER, 'audit', 'tools', 'policy', 'store'],
  api: DOOR,
  web: [...DOOR, 'api'],
  slack: [...DOOR, 'api'],
  mcp: [...DOOR, 'api', 'client'],
  activities: [...DOOR, 'channels'],
  workflows: ['activities'],
  runtime: [
    ...DOOR,
    'audit',
    'tools',
    'policy',
    'store',
    'api',
    'web',
    'slack',
    'mcp',
    'activities',
    'workflows',
  ],
  cli: [...DOOR, 'audit', 'tools', 'policy', 'client', 'mcp', 'runtime', 'demo'],
  demo: [...DOOR, 'client', 'runtime', 'index.ts'],
  'index.ts': [...INNER, 'tools'],
};
const KNOW_TEMPORAL = ['workflows', 'activities', 'runtime', 'client'];

const partOf = (file) => file.replace(/^src\//, '').split('/')[0];
const faults = [];
for (const folder of ['src', 'workflows', 'activities']) {
  for (const name of readdirSync(folder, { recursive: true }).filter((it) => /\.tsx?$/.test(it))) {
    const file = join(folder, name);
    const part = partOf(file);
    for (const [, target] of readFileSync(file, 'utf8').matchAll(/(?:from |import\(|^import )'([^']+)'/gm)) {
      const allowed = target.startsWith('.')
        ? [part, ...(MAY_IMPORT[part] ?? [])].includes(partOf(join(dirname(file), target)))
        : !target.startsWith('@temporalio/') || KNOW_TEMPORAL.includes(part);
      if (!allowed) faults.push(`${file}: ${part} may not import ${target}`);
    }
  }
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
