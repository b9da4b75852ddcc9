// Chains, exports and verifies a long trail with the built command, in a heap far smaller than the trail.
// npx jiti test/audit/scale.ts [CALLS]
import { spawnSync } from 'node:child_process';
import { closeSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { clientsOf, SHOP } from '../operations/shop.ts';
import { CLI, cleanEnv, Deployment } from '../support/deployment.ts';

const HEAP_MB = 64;
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';
const calls = Number(process.argv[2] ?? 1_000_000);

const deployment = await Deployment.start(SHOP);
try {
  const { ask, get } = (await clientsOf(deployment))();
  await get((await ask('order', 1)).id, 60);
  await deployment.kill();
  multiply(join(deployment.dir, '.holdpoint/holdpoint.db'));

  const file = join(deployment.dir, 'trail.jsonl');
  const output = openSync(file, 'w');
  const figures = {
    chain: measure(['checkpoint'], 'ignore'),
    export: measure(['export'], output),
    verify: measure(['verify', file], 'inherit'),
  };
  closeSync(output);
  console.table(figures);
  console.log(
    `${calls} calls, ${Math.round(statSync(file).size / 1e6)} MB of JSON Lines, a heap of at most ${HEAP_MB} MB.`,
  );
} finally {
  await deployment.remove();
}

/** Copies the one real call and its events under new ids. */
function multiply(store: string) {
  const database = new Database(store);
  database.exec(`
    pragma journal_mode = off;
    create temp table original as select * from events where call_id is not null;
    with recursive copies (n) as (select 2 union all select n + 1 from copies where n < ${calls})
    insert into calls (id, agent, tenant, tool, effect, status, created_at, started_at, ended_at, document)
      select printf('call_%026d', n), agent, tenant, tool, effect, status, created_at, started_at, ended_at, '{}' from copies, calls;
    insert into events (call_id, type, at, body, detail)
      select calls.id, type, at, body, detail from calls cross join original where calls.id != original.call_id;
  `);
  database.close();
}

function measure(args: string[], stdout: 'ignore' | 'inherit' | number) {
  const argv = [`--max-old-space-size=${HEAP_MB}`, '--import', REPORT_USAGE, CLI, 'audit', ...args];
  const { status, stderr } = spawnSync(process.execPath, argv, {
    cwd: deployment.dir,
    env: cleanEnv(),
    stdio: ['ignore', stdout, 'pipe'],
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
  return {
    'CPU seconds': Math.round((userCPUTime + systemCPUTime) / 1e6),
    'peak memory, MB': Math.round(maxRSS / 1024),
  };
}
