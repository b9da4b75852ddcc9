import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Root } from '../../src/tools/files/root.ts';
import { openFiles } from './open-files.ts';

describe('the root', () => {
  test('cannot be left, and gives up no socket or pipe', async () => {
    const { call, at, text } = await openFiles();
    symlinkSync(at('outside'), at('workspace/out'));
    symlinkSync(at('outside/new.txt'), at('workspace/dangling'));
    execFileSync('mkfifo', [at('workspace/pipe')]);
    const socket = createServer().listen(at('workspace/socket'));
    onTestFinished(() => void socket.close());
    await once(socket, 'listening');

    for (const path of [
      '../outside/notes.txt',
      'docs/../docs/notes.txt',
      at('outside/notes.txt'),
      'out/notes.txt',
      'out/new.txt',
      'dangling',
      'pipe',
      'socket',
    ]) {
      for (const [tool, more] of Object.entries({
        read_file: {},
        write_file: { content: 'x' },
        list_files: {},
        search_files: { query: 'p' },
      })) {
        expect([tool, path, (await call(tool, { path, ...more })).status]).toEqual([tool, path, 'denied']);
      }
    }
    expect([readdirSync(at('outside')), text('outside/notes.txt')]).toEqual([['notes.txt'], 'planted']);
  });

  test('shows rules the real path behind a link that stays inside', async () => {
    const { call, at } = await openFiles();
    symlinkSync('docs', at('workspace/alias'));
    expect(await call('read_file', { path: at('workspace/alias//notes.txt') })).toMatchObject({
      status: 'succeeded',
      facts: { path: 'docs/notes.txt' },
    });
  });

  test.each([
    ['read_file', {}],
    ['write_file', { content: 'x' }],
  ])('denies %s through a link that was swapped in during the wait', async (tool, more) => {
    const { call, approve, at, text } = await openFiles({ review: true });
    const asked = await call(tool, { path: 'docs/notes.txt', ...more });
    rmSync(at('workspace/docs'), { recursive: true });
    symlinkSync(at('outside'), at('workspace/docs'));
    expect(await approve(asked)).toMatchObject({
      status: 'denied',
      message: expect.stringContaining('leads outside'),
    });
    expect(text('outside/notes.txt')).toBe('planted');
  });

  test.runIf(process.platform === 'linux')(
    'follows no link that is swapped in after every check',
    async () => {
      const site = await openFiles();
      const root = new Root(site, 'workspace');
      const read = await root.inFolder('docs', (folder) => {
        renameSync(site.at('workspace/docs'), site.at('workspace/moved'));
        symlinkSync(site.at('outside'), site.at('workspace/docs'));
        return readFile(`${folder}/notes.txt`, 'utf8');
      });
      expect(read).toBe('one\ntwo\nthree\n');
      await expect(root.withFile('docs/notes.txt', (file) => file.readFile())).rejects.toThrow('ENOTDIR');
    },
  );

  test("keeps Holdpoint's own files out of reach when it contains them", async () => {
    const { call, at } = await openFiles({ root: '.' });
    symlinkSync(at('.env'), at('workspace/alias'));
    for (const path of ['.holdpoint/secret', 'holdpoint.yaml', 'tools.ts', '.ENV', 'workspace/alias']) {
      expect((await call('read_file', { path })).status).toBe('denied');
      expect((await call('write_file', { path, content: '' })).status).toBe('denied');
    }
    expect((await call('write_file', { path: 'node_modules/stripe/index', content: '' })).status).toBe(
      'denied',
    );
    expect(existsSync(at('node_modules'))).toBe(false);
    expect((await call('search_files', { query: 'planted' })).result.matches).toMatchObject([
      { path: 'outside/notes.txt' },
    ]);
  });

  test.each([
    ['missing', 'is not a folder'],
    ['.holdpoint', "inside Holdpoint's own"],
  ])('%s stops start-up', async (root, why) => {
    await expect(openFiles({ root })).rejects.toThrow(why);
  });
});
