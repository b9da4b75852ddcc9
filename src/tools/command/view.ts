import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { contains, grantedFolder, ownPaths, realPath } from '../folders.ts';
import type { Site } from '../tool.ts';

/** Programs and what they need to start. The rest of /etc holds the host's own secrets. */
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'],
  ...['alternatives', 'ld.so.cache', 'localtime', 'passwd', 'group', 'nsswitch.conf', 'hosts', 'resolv.conf']
    .concat('ssl/certs', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust', 'ca-certificates')
    .map((name) => `/etc/${name}`),
];

/** The files that a command sees. Each is at the same path as outside, so that its messages are true there too. */
export interface View {
  workspace: string;
  /** bubblewrap's arguments, to follow those that make /tmp. */
  mounts: string[];
}

export function viewOf(site: Site, given: { workspace: string; readable: string[] }): View {
  const hidden = [realPath(site.dir), realPath(homedir())].filter((folder) => folder !== '/');
  const secluded = [...hidden, ...ownPaths(site)];
  function checked(field: string, path: string): string {
    const exposed = secluded.find(
      (own) => contains(path, own) || (contains(own, path) && !hidden.includes(own)),
    );
    if (exposed)
      throw new Error(`${field}: ${path} would show the command ${exposed}. Name a folder apart from it.`);
    if (!existsSync(path)) throw new Error(`${field}: ${path} does not exist.`);
    return path;
  }
  const workspace = checked('workspace', grantedFolder(site, 'workspace', given.workspace));
  const readable = given.readable.map((path) => checked('readable', realPath(resolve(site.dir, path))));

  // A deployment in /usr/src/app, say, is covered with an empty folder.
  const system = SYSTEM.filter((path) => existsSync(path));
  const covers = hidden
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      system.flatMap((path) => {
        const real = realPath(path);
        return folder !== real && contains(real, folder) ? [path + folder.slice(real.length)] : [];
      }),
    );
  const layers = [
    ...system.map((path) => ({ path, mount: ['--ro-bind', path, path] })),
    ...covers.map((path) => ({ path, mount: ['--tmpfs', path] })),
    { path: workspace, mount: ['--bind', workspace, workspace] },
    ...readable.map((path) => ({ path, mount: ['--ro-bind', path, path] })),
  ].sort((a, b) => a.path.length - b.path.length);
  return {
    workspace,
    mounts: [...layers.flatMap(({ mount }) => mount), ...covers.flatMap((path) => ['--remount-ro', path])],
  };
}
