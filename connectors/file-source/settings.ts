import { defineConfig, integer, string, type SettingsOf } from '../../core/sdk/index.js';

const MIB = 1024 * 1024;

export const spec = defineConfig({
  file: string({
    help: 'The file to follow. Standard input cannot be read, because no position in it survives a restart.',
  }),
  topic: string({ help: 'The topic that gets a record for each line.' }),
  'batch.size': integer({ default: 2000, min: 1, help: 'The most lines in a batch.' }),
  'max.line.bytes': integer({
    default: 8 * MIB,
    min: 1,
    max: 64 * MIB,
    help: 'A longer line is a bad record, and follows errors.tolerance.',
  }),
});

export type Settings = SettingsOf<typeof spec>;
