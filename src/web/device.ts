import type { FastifyRequest } from 'fastify';

// In this order, since each browser also claims to be those after it.
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = {
  iOS: /iPhone|iPad/,
  Android: /Android/,
  Windows: /Windows/,
  macOS: /Mac OS/,
  Linux: /Linux/,
};

/** Such as "Firefox on Windows": enough to tell one's sessions apart, and none of the header's own text. */
export function deviceOf({ headers }: FastifyRequest): string {
  const among = (names: Record<string, RegExp>): string | undefined =>
    Object.keys(names).find((name) => names[name]?.test(headers['user-agent'] ?? ''));
  return [among(BROWSERS) ?? 'A browser', among(SYSTEMS)].filter(Boolean).join(' on ');
}
