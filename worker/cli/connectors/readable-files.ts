import { type ConfigFile, readConnectorFiles } from '../config-files.js';
import { insistOnValid } from '../review.js';

/** Throws unless all can be read. Whether their configs are valid is for the worker to say. */
export function readableFiles(paths: readonly string[]): ConfigFile[] {
  const files = readConnectorFiles(paths);
  insistOnValid(files.map((file) => ({ ...file, errors: [...file.errors], warnings: [] })));
  return files;
}
