import { Refusal } from '../contract/errors.ts';
import { compilePolicy } from '../policy/compile.ts';
import type { Policy } from '../policy/policy.ts';
import { activePolicyHash, policySource } from '../store/policies.ts';
import type { Db } from '../store/tables.ts';
import type { Toolbox } from '../tools/tool.ts';

/** Thrown inside a transaction that finds another policy active than the one it was prepared under. */
export class PolicyMoved extends Error {}

/** This process's compiled copy of the policy that the store says is active. */
export class Rulebook {
  readonly #db: Db;
  readonly #tools: Toolbox;
  #latest: Policy;
  #misfit?: { hash: string; refusal: Refusal };

  constructor(db: Db, tools: Toolbox, policy: Policy) {
    this.#db = db;
    this.#tools = tools;
    this.#latest = policy;
  }

  /** The last policy seen that fits this process's tools. Enough to record with, never to permit with. */
  get latest(): Policy {
    return this.#latest;
  }

  /** Throws `not_ready` if this process's tools do not fit the active policy. */
  async active(): Promise<Policy> {
    const hash = await activePolicyHash(this.#db);
    if (hash === null) throw new Refusal('not_ready', 'No policy has been loaded yet.');
    if (hash === this.#latest.hash) return this.#latest;
    if (hash === this.#misfit?.hash) throw this.#misfit.refusal;

    const source = JSON.parse(await policySource(this.#db, hash));
    try {
      if (hash !== this.#latest.hash) this.#latest = compilePolicy(source, this.#tools);
      return this.#latest;
    } catch (cause) {
      const refusal = new Refusal('not_ready', "This server's tools do not fit the active policy.", {
        cause,
      });
      this.#misfit = { hash, refusal };
      throw refusal;
    }
  }

  /** Does work that ends in a transaction bound to its policy, and starts over if the policy moved meanwhile. */
  async under<T>(work: (policy: Policy) => Promise<T>): Promise<T> {
    for (let policy = this.#latest; ; policy = await this.active()) {
      try {
        return await work(policy);
      } catch (error) {
        if (!(error instanceof PolicyMoved)) throw error;
      }
    }
  }
}
