import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { describeNeeding } from '../support/needs.ts';
import { startReceiver } from '../support/receiver.ts';
import { openCommand } from './open-command.ts';
import { makeSite } from './workshop.ts';

afterEach(() => void vi.unstubAllEnvs());

const isRunning = (mark: string) =>
  execFileSync('ps', ['-eww', '-o', 'args='], { encoding: 'utf8' }).includes(mark);

describeNeeding('bubblewrap', 'a sandboxed command', () => {
  test('reads and writes its workspace, and reads its input', async () => {
    const { sh, at } = await openCommand({ stdin: () => 'from stdin' });
    expect((await sh('cat > note; pwd')).result.stdout).toBe(`${at('workspace')}\n`);
    expect(readFileSync(at('workspace/note'), 'utf8')).toBe('from stdin');
  });

  test('cannot read a planted secret, which the same command can without the sandbox', async () => {
    const site = makeSite();
    site.write('home/.netrc', 'planted');
    vi.stubEnv('HOME', site.at('home'));
    symlinkSync(site.at('.env'), site.at('workspace/link'));
    const [inside, outside] = [await openCommand({}, site), await openCommand({ unsandboxed: true }, site)];
    for (const path of ['../.env', site.at('.holdpoint/secret'), site.at('home/.netrc'), 'link']) {
      expect((await outside.run('cat', path)).result.stdout).toBe('planted');
      expect((await inside.run('cat', path)).error?.message).toContain('No such file');
    }
  });

  test("has none of the server's environment, and cannot echo its own credentials", async () => {
    const { run, sh, at } = await openCommand({
      env: { MODE: 'test' },
      credentials: () => ({ PASSWORD: 'swordfish' }),
    });
    expect((await run('env')).result.stdout.trim().split('\n').sort()).toEqual([
      'MODE=test',
      'PASSWORD=[secret]',
      'PATH=/usr/local/bin:/usr/bin:/bin',
      `PWD=${at('workspace')}`,
    ]);
    await sh('printf %s "$PASSWORD" > got');
    expect(readFileSync(at('workspace/got'), 'utf8')).toBe('swordfish');
  });

  test('cannot write outside its workspace, or to what it may only read', async () => {
    const site = makeSite();
    site.write('shared/notes', 'kept');
    const { sh } = await openCommand({ readable: ['shared'] }, site);
    const { result } = await sh(
      'echo x > ../escaped; echo x > ../.env; echo x > ../shared/notes; cat ../shared/notes',
    );
    expect(result).toMatchObject({ stdout: 'kept', stderr: expect.stringContaining('Read-only') });
    expect([existsSync(site.at('escaped')), readFileSync(site.at('.env'), 'utf8')]).toEqual([
      false,
      'planted',
    ]);
  });

  test("reaches the test's listener only if it is granted the network", async () => {
    const listener = await startReceiver();
    onTestFinished(() => listener.close());
    const script = `http.get('${listener.url}', (reply) => reply.resume())`;
    expect((await (await openCommand()).node(script)).error?.message).toContain('ECONNREFUSED');
    expect(listener.requests).toEqual([]);
    expect((await (await openCommand({ network: true })).node(script)).status).toBe('succeeded');
    expect(listener.requests).toHaveLength(1);
  });

  test('cannot use a Unix socket in its workspace, or make namespaces of its own', async () => {
    const { node, run, sh, at } = await openCommand();
    const socket = createServer((peer) => peer.end()).listen(at('workspace/socket'));
    onTestFinished(() => void socket.close());
    await once(socket, 'listening');
    expect((await node("net.connect('socket').resume()")).error?.message).toContain('EAFNOSUPPORT');
    expect((await run('unshare', '--user', 'true')).error?.message).toContain('not permitted');
    expect((await sh('grep CapEff /proc/self/status')).result.stdout).toMatch(/\s0+\n$/);
  });

  test('does not outlive its timeout, and neither does a child that has left its session', async () => {
    const { sh, at } = await openCommand({ timeout: '3s' });
    const mark = randomUUID();
    const call = await sh(`setsid sh -c 'touch began; sleep 100; : ${mark}' & sleep 100`);
    expect([call.status, existsSync(at('workspace/began'))]).toEqual(['unknown', true]);
    await eventually(() => !isRunning(mark), 20_000);
  });

  test('leaves nothing running when it ends', async () => {
    const { sh } = await openCommand();
    const mark = randomUUID();
    const script = `setsid sh -c 'touch began; sleep 100; : ${mark}' & until [ -e began ]; do sleep 0.05; done`;
    expect((await sh(script)).status).toBe('succeeded');
    await eventually(() => !isRunning(mark), 20_000);
  });

  test('does not outlive a server that is killed', async () => {
    const { dir, at } = makeSite();
    const mark = randomUUID();
    const script = `
      import { commandTool, z } from 'holdpoint';
      const argv = () => ['sh', '-c', 'touch began; sleep 100; : ${mark}'];
      const tool = commandTool({ name: 'wait', description: 'Waits.', effect: 'read', input: z.object({}), argv, workspace: 'workspace' });
      await tool.open({ dir: ${JSON.stringify(dir)}, protectedPaths: [] });
      await tool.run({}, { signal: new AbortController().signal });`;
    const server = spawn(process.execPath, ['--input-type=module', '-e', script]);
    onTestFinished(() => void server.kill('SIGKILL'));
    await eventually(() => existsSync(at('workspace/began')));
    server.kill('SIGKILL');
    await eventually(() => !isRunning(mark), 20_000);
  });

  test('cannot pass its memory limit, in one process or in several', async () => {
    const { node, sh } = await openCommand({ limits: { memoryMb: 200 } });
    expect((await node('Buffer.alloc(20e6, 1)')).status).toBe('succeeded');
    expect((await node('Buffer.alloc(300e6, 1)')).error?.message).toContain('allocation failed');
    const hold = 'dd if=/dev/zero bs=80M count=1 | sleep 20';
    expect(await sh(`${hold} & ${hold} & ${hold} & wait`)).toMatchObject({
      status: 'unknown',
      message: expect.stringContaining('200 MiB of memory'),
    });
  });

  test('cannot pass its process limit', async () => {
    const { sh, at } = await openCommand({ limits: { processes: 8 } });
    expect((await sh('for n in $(seq 30); do sleep 20 & echo $n > started; done')).status).not.toBe(
      'succeeded',
    );
    // The shell is the eighth.
    expect(readFileSync(at('workspace/started'), 'utf8')).toBe('7\n');
  });

  test('cannot pass its limits on CPU time and file size', async () => {
    const { sh, at } = await openCommand({ limits: { cpu: '300ms', fileMb: 1 } });
    expect((await sh('while :; do :; done')).error?.message).toContain('CPU time');
    expect((await sh('head -c 3000000 /dev/zero > large')).error?.message).toContain('size limit');
    expect(statSync(at('workspace/large')).size).toBe(1024 * 1024);
  });
});
