import fs from 'node:fs/promises';
import type { FastifyInstance } from 'fastify';

const BUILT = new URL('../../../dist/worker/console/', import.meta.url);

/** By the name under /console/. No part of a request ever reaches a file's path. */
export const CONSOLE_FILES = {
  '': 'text/html',
  'console.js': 'text/javascript',
  'console.css': 'text/css',
  'icon.svg': 'image/svg+xml',
};

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

export function consoleRoutes(app: FastifyInstance): void {
  for (const [name, type] of Object.entries(CONSOLE_FILES)) {
    app.get(`/console/${name}`, async ({ url }, reply) => {
      // The page's addresses are relative, so it needs its last slash.
      if (/^\/console(\?|$)/.test(url)) return reply.redirect('console/');
      const content = await fs.readFile(new URL(name || 'index.html', BUILT));
      return reply.headers(HEADERS).type(`${type}; charset=utf-8`).send(content);
    });
  }
}
