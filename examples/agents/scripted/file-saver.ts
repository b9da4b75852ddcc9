import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { MemorySaver } from '@langchain/langgraph';

/** Stands in for a database's checkpointer: it keeps a MemorySaver in a file between processes. */
export function fileSaver(file: string): MemorySaver {
  const saver = new MemorySaver();
  if (existsSync(file)) Object.assign(saver, deserialize(readFileSync(file)));
  process.on('exit', () => writeFileSync(file, serialize({ storage: saver.storage, writes: saver.writes })));
  return saver;
}
