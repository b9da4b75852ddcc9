import { execFile } from 'node:child_process';
import { chmodSync, chownSync, cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from '../../src/runtime/free-port.ts';
import { temporalBinary } from '../../src/runtime/temporal/binary.ts';
import { cleanEnv, ROOT } from '../support/deployment.ts';
import { postgresBin } from '../support/programs.ts';
import { copyBuild, type Patch } from './build.ts';
import { Daemon } from './daemon.ts';

const NOBODY = 65_534;
const run = promisify(execFile);

/** Two API servers, two workers, PostgreSQL and Temporal, each a process of its own on loopback. */
export class Cluster {
  readonly folder = mkdtempSync(join(tmpdir(), 'holdpoint-chaos-'));
  readonly apis: Daemon[] = [];
  readonly workers: Daemon[] = [];
  readonly urls: string[] = [];
  postgres!: Daemon;
  temporal!: Daemon;
  readonly #main = join(this.folder, 'package/dist/src/cli/main.js');
  readonly #deployment = join(this.folder, 'deployment');
  readonly #env: NodeJS.ProcessEnv;

  constructor(env: NodeJS.ProcessEnv) {
    this.#env = { ...cleanEnv(), ...env, HOLDPOINT_SECRET: 'a secret that only the chaos run uses' };
  }

  get daemons(): Daemon[] {
    return [...this.apis, ...this.workers, this.temporal, this.postgres].filter(Boolean);
  }

  async start(patches: Patch[]): Promise<void> {
    copyBuild(ROOT, join(this.folder, 'package'), patches);
    cpSync(join(ROOT, 'test/chaos/deployment'), this.#deployment, { recursive: true });
    this.postgres = await this.#postgres();
    this.temporal = await this.#temporal();
    await Promise.all([this.postgres.start(), this.temporal.start()]);
    for (const number of [1, 2]) {
      this.apis.push(await this.#server('api', number));
      this.workers.push(await this.#server('worker', number));
    }
    await Promise.all([...this.apis, ...this.workers].map((server) => server.start()));
  }

  async stop({ keep = false }): Promise<void> {
    await Promise.all(this.daemons.map((daemon) => daemon.retire()));
    if (!keep) rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async cli(...args: string[]): Promise<string> {
    const options = { cwd: this.#deployment, env: this.#env, maxBuffer: 2 ** 29 };
    return (await run(process.execPath, [this.#main, ...args], options)).stdout;
  }

  async createKeys(agent: string, people: string[]): Promise<Record<string, string>> {
    const create = async (name: string) => [
      name,
      (await this.cli('key', 'create', name === agent ? '--agent' : '--person', name)).trim(),
    ];
    return Object.fromEntries(await Promise.all([agent, ...people].map(create)));
  }

  async query(text: string) {
    const client = new pg.Client({
      connectionString: this.#env.HOLDPOINT_DATABASE_URL,
      connectionTimeoutMillis: 30_000,
    });
    await client.on('error', () => {}).connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  async #postgres(): Promise<Daemon> {
    const bin = postgresBin();
    if (!bin)
      throw new Error('The chaos run needs PostgreSQL: apt install postgresql, or brew install postgresql.');
    const cwd = join(this.folder, 'postgres');
    mkdirSync(cwd);
    // PostgreSQL refuses to run as root.
    const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
    if (owner) chmodSync(this.folder, 0o711);
    if (owner) chownSync(cwd, NOBODY, NOBODY);
    const options = { ...owner, cwd };
    await run(
      `${bin}/initdb`,
      '-D data -U postgres -A trust -E UTF8 --locale=C --no-sync'.split(' '),
      options,
    );
    const port = await freePort();
    this.#env.HOLDPOINT_DATABASE_URL = `postgres://postgres@127.0.0.1:${port}/postgres`;
    const argv = [`${bin}/postgres`, '-D', 'data', '-p', `${port}`, '-h', '127.0.0.1', '-k', ''];
    return new Daemon({
      name: 'postgres',
      argv,
      options,
      log: this.#log('postgres'),
      probe: () => this.query('select 1'),
    });
  }

  async #temporal(): Promise<Daemon> {
    const [binary, port] = [await temporalBinary(console.error), await freePort()];
    const address = `127.0.0.1:${port}`;
    this.#env.TEMPORAL_ADDRESS = address;
    const flags = `server start-dev --headless --log-level error --ip 127.0.0.1 --port ${port} --db-filename temporal.db
      --sqlite-pragma journal_mode=wal --sqlite-pragma synchronous=2
      --dynamic-config-value matching.numTaskqueueReadPartitions=1 --dynamic-config-value matching.numTaskqueueWritePartitions=1`;
    const options = { cwd: this.folder, env: { HOME: this.folder } };
    const probe = () =>
      run(binary, ['operator', 'cluster', 'health', '--address', address], { ...options, timeout: 20_000 });
    return new Daemon({
      name: 'temporal',
      argv: [binary, ...flags.split(/\s+/)],
      options,
      log: this.#log('temporal'),
      probe,
    });
  }

  async #server(role: 'api' | 'worker', number: number): Promise<Daemon> {
    const [name, port] = [`${role}${number}`, await freePort()];
    const url = `http://127.0.0.1:${port}`;
    if (role === 'api') this.urls.push(url);
    return new Daemon({
      name,
      argv: [process.execPath, this.#main, 'serve', '--role', role],
      options: { cwd: this.#deployment, env: { ...this.#env, HOLDPOINT_PORT: `${port}` } },
      log: this.#log(name),
      probe: () => fetch(`${url}/healthz`, { signal: AbortSignal.timeout(10_000) }),
    });
  }

  #log(name: string): string {
    return join(this.folder, `${name}.log`);
  }
}
