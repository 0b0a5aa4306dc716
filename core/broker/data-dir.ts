import path from 'node:path';
import type { Disk } from '../log/disk.js';
import { codeOf, FatalError } from '../sdk/index.js';
import { newId } from './ids.js';
import { JsonFile } from './json-file.js';
import { lockDirectory, type Unlock } from './lock.js';

export const FORMAT_VERSION = 1;
const META_FILE = 'headrace.json';

interface Meta {
  readonly formatVersion: number;
  readonly clusterId: string;
}

export interface DataDir {
  readonly path: string;
  readonly clusterId: string;
  readonly unlock: Unlock;
}

const REASONS: Readonly<Record<string, string>> = {
  EACCES: 'this user may not write there',
  EPERM: 'this user may not write there',
  EROFS: 'its file system is read-only',
  ENOSPC: 'its disk is full',
  EEXIST: 'it is a file',
  ENOTDIR: 'part of its path is a file',
};

/** Locks a data directory, making it first if need be. One of another format is refused untouched. */
export async function claimDataDir(disk: Disk, given: string): Promise<DataDir> {
  const dir = path.resolve(given);
  const file = new JsonFile<Meta>(disk, path.join(dir, META_FILE));
  try {
    await disk.makeDir(dir);
    await readMeta(disk, dir, file);
    const unlock = await lockDirectory(dir);
    try {
      const meta = (await readMeta(disk, dir, file)) ?? (await format(disk, dir, file));
      return { path: dir, clusterId: meta.clusterId, unlock };
    } catch (error) {
      await unlock();
      throw error;
    }
  } catch (error) {
    const code = codeOf(error);
    if (code === undefined) throw error;
    throw new FatalError(
      `Cannot use ${dir} as the data directory: ${REASONS[code] ?? code}. Choose another with --data-dir.`,
    );
  }
}

async function readMeta(disk: Disk, dir: string, file: JsonFile<Meta>): Promise<Meta | undefined> {
  const meta = await file.read();
  if (meta && meta.formatVersion !== FORMAT_VERSION) {
    const versions = `format version ${meta.formatVersion}, and this Headrace reads version ${FORMAT_VERSION}`;
    throw new FatalError(`The data directory ${dir} has ${versions}. Upgrade Headrace; nothing was changed.`);
  }
  const foreign = meta ? undefined : (await disk.list(dir)).find((name) => looksLikeLogData(name));
  if (foreign) {
    throw new FatalError(
      `${dir} holds ${foreign} but no ${META_FILE}, so it is not a Headrace data directory. Choose another with --data-dir.`,
    );
  }
  return meta;
}

/** Kafka's own data directory, or one of ours that has lost its identity. */
function looksLikeLogData(name: string): boolean {
  return ['meta.properties', 'topics.json', '__consumer_offsets-0'].includes(name);
}

async function format(disk: Disk, dir: string, file: JsonFile<Meta>): Promise<Meta> {
  const meta = { formatVersion: FORMAT_VERSION, clusterId: newId() };
  await file.write(meta);
  // The folder's own name must last too, where its parent lets us make sure of that.
  await disk.syncDir(path.dirname(dir)).catch(() => {});
  return meta;
}
