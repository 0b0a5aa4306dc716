import fs from 'node:fs';
import path from 'node:path';
import { describe } from 'vitest';
import { tempDir } from '../../support/temp-dir.ts';
import { storeContract } from './store-contract.ts';

describe('a local folder', () => {
  storeContract(() => {
    const root = tempDir();
    const isFile = (name) => fs.statSync(path.join(root, name)).isFile();
    return {
      config: { 'store.url': `file://${root}` },
      keys: async () => fs.readdirSync(root, { recursive: true }).filter(isFile),
      read: async (name) => fs.readFileSync(path.join(root, name)),
    };
  });
});
