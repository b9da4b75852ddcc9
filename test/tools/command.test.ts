import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { commandTool, z } from '../../src/index.ts';
import { viewOf } from '../../src/tools/command/view.ts';
import { eventually } from '../support/eventually.ts';
import { describeNeeding } from '../support/needs.ts';
import { startReceiver } from '../support/receiver.ts';
import { makeSite, openWorkshop } from './workshop.ts';

afterEach(() => void vi.unstubAllEnvs());

async function openCommand(fields: object = {}, site = makeSite()) {
  const tool = commandTool({
    name: 'run',
    description: 'Runs a command.',
    effect: 'write',
    input: z.object({ argv: z.array(z.string()) }),
    argv: ({ argv }) => argv,
    programs: ['sh', 'env', 'echo', 'cat', 'unshare', process.execPath],
    readable: [process.execPath],
    workspace: 'workspace',
    ...fields,
  });
  const { call } = await openWorkshop([tool], { site });
  const run = (...argv: string[]) => call('run', { argv });
  return {
    ...site,
    run,
    sh: (script: string) => run('sh', '-c', script),
    node: (script: string) => run(process.execPath, '-e', script),
  };
}

const isRunning = (mark: string) =>
  execFileSync('ps', ['-eww', '-o', 'args='], { encoding: 'utf8' }).includes(mark);

describe('a command', () => {
  const open = (fields: object = {}) => openCommand({ unsandboxed: true, ...fields });

  test('gets its arguments as they are, and people see where each one ends', async () => {
    const { run } = await open();
    expect(await run('echo', '$HOME; id', '*')).toMatchObject({
      summary: 'Run echo "$HOME; id" "*"',
      facts: { command: 'echo "$HOME; id" "*"' },
      result: { exitCode: 0, stdout: '$HOME; id *\n', stderr: '' },
    });
  });

  test('is denied, every time, if its program is not listed or a deny pattern matches', async () => {
    const { run } = await open({ deny: [/^--force$/g, /drop table/i] });
    for (const argv of [
      ['true'],
      ['/bin/echo'],
      ['echo', '--force'],
      ['echo', '--force'],
      ['echo', 'DROP', 'TABLE'],
      ['echo', '\0'],
      [],
    ]) {
      expect([argv, (await run(...argv)).status]).toEqual([argv, 'denied']);
    }
  });

  test('needs no list of programs only if the agent cannot choose the program', async () => {
    const fixed = await open({ programs: undefined, argv: ({ argv }) => ['echo', ...argv] });
    expect((await fixed.run('echo')).status).toBe('succeeded');
    const chosen = await open({ programs: undefined });
    expect(await chosen.run('echo')).toMatchObject({
      status: 'denied',
      message: expect.stringContaining('`programs`'),
    });
  });

  test('that exits with an error has failed, unless the tool expects that code', async () => {
    const { sh } = await open({ okExitCodes: [0, 1] });
    expect(await sh('echo no such target >&2; exit 2')).toMatchObject({
      status: 'failed',
      error: { message: expect.stringMatching(/exited with 2.*no such target/s) },
    });
    expect((await sh('exit 1')).result).toMatchObject({ exitCode: 1 });
  });

  test('keeps the beginning and the end of a flood', async () => {
    const { sh } = await open({ limits: { outputBytes: 2048 } });
    const { result, resultTruncated } = await sh('echo first; yes | head -c 20000000; echo last');
    expect([resultTruncated, result.stdout]).toEqual([
      true,
      expect.stringMatching(/^first\n[y\n]+…\[cut\][y\n]+last\n$/),
    ]);
    expect(result.stdout.length).toBeLessThan(2100);
  });

  test('that is not installed has failed, not "may have happened"', async () => {
    const { run } = await open({ programs: ['not-installed'] });
    expect(await run('not-installed')).toMatchObject({
      status: 'failed',
      message: expect.stringContaining('did not start'),
    });
  });

  test.each([
    [{ workspace: '.' }, 'would show the command'],
    [{ workspace: '.holdpoint' }, "inside Holdpoint's own"],
    [{ workspace: 'missing' }, 'is not a folder'],
    [{ readable: ['.env'] }, 'would show the command'],
    [{ readable: ['missing'] }, 'does not exist'],
    [{ netwrok: true }, 'netwrok'],
    [{ limits: { memory: 1 } }, 'limits'],
  ])('with %j stops start-up', async (fields, why) => {
    await expect(openCommand(fields)).rejects.toThrow(why);
  });

  test('that cannot be sandboxed stops start-up, and says why and how to opt out', async () => {
    vi.stubEnv('PATH', '');
    await expect(openCommand()).rejects.toThrow(
      /Tool "run" cannot be sandboxed here: .*bubblewrap.*`unsandboxed: true`/,
    );
  });

  test("is not shown a deployment that lies among the system's folders", () => {
    const { mounts } = viewOf(
      { dir: '/usr/share', protectedPaths: [] },
      { workspace: makeSite().at('workspace'), readable: [] },
    );
    expect(mounts.join(' ')).toMatch(/--ro-bind \/usr \/usr .*--tmpfs \/usr\/share/);
  });
});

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
