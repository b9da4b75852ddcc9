import { createRequire } from 'node:module';
import { dirname, join, posix } from 'node:path';

const require = createRequire(import.meta.url);

/** Where this copy of Holdpoint is installed. */
export const PACKAGE_ROOT = dirname(require.resolve('holdpoint/package.json'));

/** Each name that the package can be imported by, with its file. */
export function entryPoints(): Record<string, string> {
  const exports: Record<string, string | { default: string }> = require('holdpoint/package.json').exports;
  return Object.fromEntries(
    Object.entries(exports).map(([path, target]) => [
      posix.join('holdpoint', path),
      join(PACKAGE_ROOT, typeof target === 'string' ? target : target.default),
    ]),
  );
}
