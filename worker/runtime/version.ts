import { createRequire } from 'node:module';

/** Read from package.json, which is three folders up from this file once it is built. */
export const VERSION = (createRequire(import.meta.url)('../../../package.json') as { version: string })
  .version;
