import { readFileSync } from 'node:fs';
import { fileTools } from '../../src/index.ts';
import { makeSite, openWorkshop } from './workshop.ts';

export async function openFiles({ root = 'workspace', review = false } = {}) {
  const site = makeSite();
  site.write('outside/notes.txt', 'planted');
  site.write('workspace/docs/notes.txt', 'one\ntwo\nthree\n');
  const text = (path: string) => readFileSync(site.at(path), 'utf8');
  return { ...(await openWorkshop(fileTools({ root }), { site, review })), ...site, text };
}
