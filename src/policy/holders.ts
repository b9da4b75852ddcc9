import { basename } from 'node:path';
import { compilePeople } from './people.ts';
import { policySchema } from './schema.ts';
import { readPolicySource } from './source.ts';
import { suggest } from './suggest.ts';
import { YamlFile } from './yaml-file.ts';

/** The policy's name for an agent or a person. It reads no rule, and so needs no tool to be loaded. */
export async function holderIn(policyFile: string, kind: 'agent' | 'person', named: string): Promise<string> {
  const { text, peopleText } = await readPolicySource(policyFile);
  const file = new YamlFile(basename(policyFile), text);
  const written = file.read(policySchema);
  const { roster } = compilePeople(file, written, peopleText);
  const names = kind === 'agent' ? Object.keys(written.agents) : roster.people.map(({ name }) => name);
  const name = (kind === 'person' && roster.identify(named)?.name) || named;
  if (!names.includes(name))
    throw new Error(`${basename(policyFile)} has no ${kind} "${named}".${suggest(named, names)}`);
  return name;
}
