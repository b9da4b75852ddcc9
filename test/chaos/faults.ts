import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from './cluster.ts';
import type { Daemon } from './daemon.ts';
import type { Provider } from './provider.ts';
import type { Dice } from './random.ts';

/** Longer than an attempt's lease, a heartbeat's timeout and PostgreSQL's patience with an idle transaction. */
const LONG_FREEZE_MS = 17_000;

export interface Switchable {
  down: boolean;
}

/** Breaks the cluster's processes, one fault for each process at a time, and mends them again. */
export class Faults {
  readonly struck: Record<string, number> = {};
  readonly #mending = new Map<Daemon, Promise<void>>();
  readonly #cluster: Cluster;
  readonly #roll: Dice;
  readonly #longFreezes: boolean;

  constructor(cluster: Cluster, roll: Dice, longFreezes: boolean) {
    this.#cluster = cluster;
    this.#roll = roll;
    this.#longFreezes = longFreezes;
  }

  /** Resolves once the fault has begun. Going round makes sure that even a short run hits every kind of process. */
  async strike(index: number): Promise<void> {
    const { apis, workers, postgres, temporal } = this.#cluster;
    const roll = this.#roll;
    const daemon = roll.pick([apis, [postgres], workers, [temporal], apis, workers][index % 6] as Daemon[]);
    const kill = roll.next() < 0.6;
    const forMs = roll.next() < 0.2 && this.#longFreezes && !kill ? LONG_FREEZE_MS : roll.between(300, 2500);
    while (this.#mending.has(daemon)) await this.#mending.get(daemon);
    if (kill) this.#kill(daemon, forMs);
    else this.#freeze(daemon, forMs);
  }

  /** Kills the worker at the worst moment: a payout has moved money, and nobody has heard. */
  ambush(provider: Provider): void {
    provider.ambush = async (pid) => {
      const worker = this.#cluster.workers.find((daemon) => daemon.pid === pid);
      if (worker && !this.#mending.has(worker)) this.#kill(worker, 0, 'ambush');
      else this.ambush(provider);
    };
  }

  outage(name: string, service: Switchable): void {
    this.#count(`${name} outage`);
    service.down = true;
    setTimeout(
      () => {
        service.down = false;
      },
      this.#roll.between(500, 3000),
    );
  }

  async untilAtMost(count: number): Promise<void> {
    while (this.#mending.size > count) await Promise.race(this.#mending.values());
  }

  #kill(daemon: Daemon, forMs: number, name = 'kill'): void {
    this.#mend(
      daemon,
      name,
      daemon.kill().then(() => sleep(forMs)),
    );
  }

  #freeze(daemon: Daemon, forMs: number): void {
    daemon.freeze();
    this.#mend(
      daemon,
      forMs === LONG_FREEZE_MS ? 'long freeze' : 'freeze',
      sleep(forMs).then(() => daemon.thaw()),
    );
  }

  #mend(daemon: Daemon, fault: string, over: Promise<unknown>): void {
    this.#count(`${daemon.name.replace(/\d$/, '')} ${fault}`);
    const mended = over.then(() => daemon.start()).then(() => void this.#mending.delete(daemon));
    // A failure stays in the map, where `untilAtMost` meets it.
    mended.catch(() => {});
    this.#mending.set(daemon, mended);
  }

  #count(name: string): void {
    this.struck[name] = (this.struck[name] ?? 0) + 1;
  }
}
