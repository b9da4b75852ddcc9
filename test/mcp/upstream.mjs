// An MCP server that a test steers through the files of a folder.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

export function upstream(dir) {
  const server = new Server({ name: 'upstream', version: '1.0.0' }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({
    tools: JSON.parse(readFileSync(join(dir, 'tools.json'), 'utf8')),
  }));
  server.setRequestHandler('tools/call', ({ params }) => {
    appendFileSync(join(dir, 'ran'), `${params.name}\n`);
    if (params.arguments.how === 'crash') process.exit(1);
    if (params.arguments.how === 'hang') return new Promise(() => {});
    if (params.arguments.how === 'throw') throw new Error('Something broke halfway.');
    return { content: [], structuredContent: { pid: process.pid, env: { ...process.env } } };
  });
  return server;
}

if (process.env.FOLDER) {
  if (existsSync(join(process.env.FOLDER, 'broken'))) {
    console.error(`The token ${process.env.API_TOKEN} has expired.`);
    process.exit(1);
  }
  serveStdio(() => upstream(process.env.FOLDER), { legacy: 'reject' });
}
