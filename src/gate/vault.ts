import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { canonical } from '../contract/json.ts';
import { establishMeta, writeMeta } from '../store/meta.ts';
import type { Db } from '../store/tables.ts';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The current secret, then earlier ones whose links and sealed values are still honoured. */
export type Secrets = readonly [current: string, ...previous: string[]];

/** All of Holdpoint's keyed cryptography. A purpose keeps one use from being mistaken for another. */
export class Vault {
  readonly #signing: Buffer[];
  readonly #sealing: Buffer[];
  #fingerprinting = '';

  private constructor(secrets: Secrets) {
    const derive = (use: string): Buffer[] =>
      secrets.map((secret) => Buffer.from(hkdfSync('sha256', secret, 'holdpoint', use, 32)));
    this.#signing = derive('signing');
    this.#sealing = derive('sealing');
  }

  /** Fingerprints must outlive a change of secret, so their key is random and is stored sealed. */
  static async unlock(db: Db, secrets: Secrets): Promise<Vault> {
    const vault = new Vault(secrets);
    const sealed = await establishMeta(
      db,
      'root_key',
      vault.seal('root key', randomBytes(32).toString('base64url')),
    );
    try {
      vault.#fingerprinting = vault.open('root key', sealed);
    } catch {
      throw new Error(
        'This store was set up with another secret. Set HOLDPOINT_SECRET to that one, or list it in HOLDPOINT_PREVIOUS_SECRETS.',
      );
    }
    if (secrets.length > 1) await writeMeta(db, 'root_key', vault.seal('root key', vault.#fingerprinting));
    return vault;
  }

  /** Equal for equal values, and no help in guessing them. */
  fingerprint(purpose: string, value: unknown): string {
    return mac(this.#fingerprinting, purpose, value);
  }

  sign(purpose: string, value: unknown): string {
    return mac(this.#signing[0] as Buffer, purpose, value);
  }

  verify(purpose: string, value: unknown, signature: string): boolean {
    const given = Buffer.from(signature);
    return this.#signing.some((key) => {
      const expected = Buffer.from(mac(key, purpose, value));
      return given.length === expected.length && timingSafeEqual(given, expected);
    });
  }

  seal(purpose: string, text: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.#sealing[0] as Buffer, nonce).setAAD(
      Buffer.from(purpose),
    );
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString(
      'base64url',
    );
  }

  /** Throws unless one of the secrets sealed this for this purpose. */
  open(purpose: string, sealed: string): string {
    const bytes = Buffer.from(sealed, 'base64url');
    for (const key of this.#sealing) {
      try {
        const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, NONCE_BYTES), {
          authTagLength: TAG_BYTES,
        })
          .setAAD(Buffer.from(purpose))
          .setAuthTag(bytes.subarray(-TAG_BYTES));
        return Buffer.concat([
          decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
          decipher.final(),
        ]).toString();
      } catch {
        // It may have been sealed under the next secret.
      }
    }
    throw new Error('None of the secrets opens this value.');
  }
}

function mac(key: Buffer | string, purpose: string, value: unknown): string {
  return createHmac('sha256', key)
    .update(canonical([purpose, value]))
    .digest()
    .toString('base64url', 0, 24);
}
