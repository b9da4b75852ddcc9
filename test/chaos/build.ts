import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Each is a file of the build, the text that fences attempts there, and what is left without it. */
const CUTS: [string, RegExp, string][] = [
  [
    'src/gate/progress.js',
    /change\.events\.some\(\(\{ type \}\) => type === 'attempt\.started'\)/,
    'isRunning(change.call)',
  ],
  ['src/core/attempt.js', /call\.state\.attempt !== attempt/g, 'false'],
];

/** Copies the built package to a folder, so that a run does not change under a rebuild. */
export function copyBuild(root: string, folder: string): void {
  mkdirSync(folder);
  for (const part of ['dist', 'package.json'])
    cpSync(join(root, part), join(folder, part), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
}

/** In a copy, lets whoever finds a call running run it, and any attempt speak for it. */
export function removeFence(folder: string): void {
  for (const [name, fence, gap] of CUTS) {
    const file = join(folder, 'dist', name);
    const text = readFileSync(file, 'utf8');
    if (text.search(fence) < 0) throw new Error(`The fence is no longer where it was in ${name}.`);
    writeFileSync(file, text.replace(fence, gap));
  }
}
