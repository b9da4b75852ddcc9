import { readdirSync, readFileSync } from 'node:fs';
import { extname } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { digest } from './digest.ts';

const FOLDER = new URL('./assets/', import.meta.url);
const TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

/** Serves styles, scripts and the icon. Returns the version that their addresses carry. */
export function serveAssets(app: FastifyInstance): string {
  const files = readdirSync(FOLDER).map((name) => ({
    name,
    text: readFileSync(new URL(name, FOLDER), 'utf8'),
  }));
  const version = digest(files);
  for (const { name, text } of files) {
    app.get<{ Params: { version: string } }>(`/assets/:version/${name}`, (request, reply) => {
      // During an upgrade a page may come from another release. It is served, but must not be kept.
      if (request.params.version === version)
        reply.header('cache-control', 'public, max-age=31536000, immutable');
      return reply.type(`${TYPES[extname(name)]}; charset=utf-8`).send(text);
    });
  }
  return version;
}
