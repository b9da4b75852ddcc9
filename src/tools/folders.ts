import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Site } from './tool.ts';

/** Whether `path` is `folder` or lies inside it. Both must be real paths. */
export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Where a path really is, or would be if it existed. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));
}

/** Holdpoint's own paths, each where it is named and, if it is a link, where it leads. */
export function ownPaths({ protectedPaths }: Site): string[] {
  return protectedPaths.flatMap((path) => [join(realPath(dirname(path)), basename(path)), realPath(path)]);
}

/** The real path of a folder that a definition gives in `field`, relative to the deployment's. */
export function grantedFolder(site: Site, field: string, given: string): string {
  const folder = realPath(resolve(site.dir, given));
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${field}: ${folder} is not a folder. Create it first.`);
  }
  const own = ownPaths(site).find((path) => contains(path, folder));
  if (own) throw new Error(`${field}: ${folder} is inside Holdpoint's own ${own}.`);
  return folder;
}
