import { existsSync } from 'node:fs';
import type { Writable } from 'node:stream';
import { SECOND } from '../../contract/duration.ts';
import { realPath } from '../folders.ts';
import { findProgram } from '../programs.ts';
import { enclose, needsCgroup, removeLeftovers } from './cgroup.ts';
import { type Limits, MIB, prlimitArguments, taskLimit } from './limits.ts';
import { type Command, type Exit, launch } from './process.ts';
import { seccompFilter } from './seccomp.ts';
import { watchUsage } from './usage.ts';
import type { View } from './view.ts';

const PRLIMIT = '/usr/bin/prlimit';
const OPTIONS_FD = 3;
const FILTER_FD = 4;

export interface Sandbox extends View {
  network: boolean;
  limits: Limits;
}

/** Runs a command that does nothing, and throws with the reason if this machine cannot confine it. */
export async function proveSandbox(sandbox: Sandbox): Promise<void> {
  if (process.platform !== 'linux') throw new Error('bubblewrap runs on Linux only');
  if (!existsSync(PRLIMIT)) throw new Error(`${PRLIMIT} is missing. Install the package util-linux`);
  if (!existsSync(`/proc/self/task/${process.pid}/children`)) {
    throw new Error("this kernel does not list a process's children, so their memory cannot be added up");
  }
  if (needsCgroup()) await removeLeftovers();
  const { code, stderr } = await runSandboxed(sandbox, {
    argv: ['/bin/true'],
    env: {},
    signal: AbortSignal.timeout(30 * SECOND),
  });
  if (code !== 0) {
    throw new Error(
      `bubblewrap said "${stderr.text.trim()}". It needs user namespaces, which Docker and Ubuntu's AppArmor withhold by default`,
    );
  }
}

/** Throws only if the command did not start. */
export async function runSandboxed(sandbox: Sandbox, command: Command): Promise<Exit> {
  const { workspace, limits } = sandbox;
  if (realPath(workspace) !== workspace) throw new Error('the workspace has been replaced by a link');
  const options = optionsFor(sandbox, command.env);
  const filter = seccompFilter();
  const argv = [
    bubblewrap(),
    '--args',
    `${OPTIONS_FD}`,
    PRLIMIT,
    ...prlimitArguments(limits),
    '--',
    ...command.argv,
  ];
  const { child, pid, stop, exit } = await launch(
    { ...command, argv, env: {} },
    { cwd: '/', outputBytes: limits.outputBytes, extraPipes: 2 },
  );

  // bubblewrap waits for its options, so it is in the group before it can fork. It is one more task there.
  const release = needsCgroup()
    ? await enclose(pid, taskLimit(limits) + 1).catch((error) => {
        stop('it could not be limited');
        throw error;
      })
    : undefined;
  // Through a pipe, since the environment may hold credentials and any user can read a command line.
  (child.stdio[OPTIONS_FD] as Writable).end(options.map((option) => `${option}\0`).join(''));
  (child.stdio[FILTER_FD] as Writable).end(filter);

  const ended = new AbortController();
  void watchUsage(pid, limits, ended.signal).then((excess) => excess && stop(excess));
  return exit.finally(() => {
    ended.abort();
    void release?.();
  });
}

function optionsFor({ workspace, mounts, network, limits }: Sandbox, env: Command['env']): string[] {
  // These live in memory, but belong to no process.
  const scratch = (path: string): string[] => ['--size', `${(limits.memoryMb * MIB) / 4}`, '--tmpfs', path];
  return [
    ['--unshare-all', '--unshare-user', ...(network ? ['--share-net'] : [])],
    ['--cap-drop', 'ALL', '--seccomp', `${FILTER_FD}`],
    ['--die-with-parent', '--new-session', '--hostname', 'localhost'],
    ['--proc', '/proc', '--dev', '/dev', ...scratch('/dev/shm'), ...scratch('/tmp')],
    mounts,
    ['/proc', '/dev', '/'].flatMap((path) => ['--remount-ro', path]),
    ['--chdir', workspace],
    Object.entries(env).flatMap((variable) => ['--setenv', ...variable]),
  ].flat();
}

function bubblewrap(): string {
  const found = findProgram('bwrap');
  if (!found) throw new Error('bwrap is not on the PATH. Install the package bubblewrap');
  return found;
}
