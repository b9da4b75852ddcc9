import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const START_WITHIN_MS = 180_000;

export interface Recipe {
  name: string;
  argv: string[];
  options?: SpawnOptions;
  log: string;
  /** Rejects until the process serves. */
  probe(): Promise<unknown>;
}

/** A process that can be killed, frozen and started again. */
export class Daemon {
  readonly name: string;
  /** How often it has exited without being told to. */
  crashes = 0;
  readonly #recipe: Recipe;
  #child?: ChildProcess;
  #serving?: ChildProcess;
  #retired = false;

  constructor(recipe: Recipe) {
    this.name = recipe.name;
    this.#recipe = recipe;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Like a supervisor, tries again if it exits while starting, as it does while its database is away. */
  async start(): Promise<void> {
    const { probe, log } = this.#recipe;
    for (const giveUpAt = Date.now() + START_WITHIN_MS; !this.#retired; await sleep(250)) {
      const child = this.#child ?? this.#spawn();
      if (
        await probe().then(
          () => true,
          () => false,
        )
      ) {
        this.#serving = child;
        return;
      }
      if (Date.now() > giveUpAt)
        throw new Error(`${this.name} did not start:\n${readFileSync(log, 'utf8').slice(-2000)}`);
    }
  }

  async kill(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    const exited = once(child, 'exit');
    // Stopped first, so that it starts no further child and tidies nothing up.
    this.freeze();
    this.#signalAll('SIGKILL');
    await exited;
  }

  freeze(): void {
    this.#signalAll('SIGSTOP');
  }

  thaw(): void {
    this.#signalAll('SIGCONT');
  }

  retire(): Promise<void> {
    this.#retired = true;
    return this.kill();
  }

  #spawn(): ChildProcess {
    const {
      argv: [program = '', ...args],
      options,
      log,
    } = this.#recipe;
    const output = openSync(log, 'a');
    const child = spawn(program, args, { ...options, stdio: ['ignore', output, output] });
    closeSync(output);
    child.once('exit', () => {
      if (this.#serving === child && !child.killed) this.crashes++;
      this.#child = undefined;
    });
    this.#child = child;
    return child;
  }

  /** Each PostgreSQL backend leads a process group of its own, so children are signalled one by one. */
  #signalAll(signal: NodeJS.Signals): void {
    const child = this.#child;
    if (!child) return;
    if (signal === 'SIGSTOP') process.kill(child.pid as number, signal);
    const { stdout } = spawnSync('pgrep', ['-P', `${child.pid}`], { encoding: 'utf8' });
    for (const pid of stdout.match(/\d+/g) ?? []) {
      try {
        process.kill(Number(pid), signal);
      } catch {
        // It has just ended by itself.
      }
    }
    if (signal === 'SIGKILL') child.kill(signal);
    else process.kill(child.pid as number, signal);
  }
}
