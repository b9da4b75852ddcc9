import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** The kernel exempts root from the limit on a user's processes, so root's commands get a control group instead. */
export function needsCgroup(): boolean {
  return process.getuid?.() === 0;
}

function hierarchy(): string {
  return existsSync('/sys/fs/cgroup/pids') ? '/sys/fs/cgroup/pids' : '/sys/fs/cgroup';
}

/** Lets a process and its descendants be at most `tasks` in all. Returns how to remove the group afterwards. */
export async function enclose(pid: number, tasks: number): Promise<() => Promise<void>> {
  const group = join(hierarchy(), `holdpoint-${process.pid}-${randomUUID()}`);
  try {
    await mkdir(group);
    await writeFile(join(group, 'pids.max'), String(tasks), { flag: 'r+' });
    await writeFile(join(group, 'cgroup.procs'), String(pid), { flag: 'r+' });
  } catch (error) {
    await rmdir(group).catch(() => {});
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(
      `root's processes can be limited only by a control group, and none can be made in ${hierarchy()} (${code}). Run Holdpoint as another user`,
    );
  }
  return () => remove(group);
}

/** A group stays busy until its last process has been reaped. */
async function remove(group: string): Promise<void> {
  for (let tries = 0; tries < 100 && existsSync(group); tries++) await rmdir(group).catch(() => sleep(20));
}

/** Removes the empty groups that a killed server left. */
export async function removeLeftovers(): Promise<void> {
  for (const name of await readdir(hierarchy()).catch(() => [])) {
    const owner = /^holdpoint-(\d+)-/.exec(name)?.[1];
    if (owner && !existsSync(`/proc/${owner}`)) await rmdir(join(hierarchy(), name)).catch(() => {});
  }
}
