import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { FatalError, isStruct, type Struct, TransientError, type Value } from '../../../core/sdk/index.js';
import type { HdfsLocation } from '../location.js';
import type { ByteRange, StagedFile, Store, StoredFile } from '../store.js';
import { type Operation, WebHdfs } from './webhdfs.js';

interface Entry {
  readonly name: string;
  readonly isFolder: boolean;
  readonly bytes: number;
}

/** A folder in HDFS. A rename there is atomic and never replaces a file, so it both publishes and commits. */
export class HdfsStore implements Store {
  readonly #location: HdfsLocation;
  readonly #hdfs: WebHdfs;

  constructor(location: HdfsLocation) {
    this.#location = location;
    this.#hdfs = new WebHdfs(location);
  }

  describe(path: string): string {
    return `${this.#location.nameNodes[0]?.replace(/^https/, 'swebhdfs').replace(/^http/, 'webhdfs')}${this.#full(path)}`;
  }

  async check(folder: string): Promise<void> {
    const access: Operation = { method: 'GET', op: 'CHECKACCESS', parameters: { fsaction: '-wx' } };
    let nearest = this.#full(folder);
    while (!(await this.#hdfs.call(nearest, access)) && nearest !== '/') nearest = posix.dirname(nearest);
  }

  async list(folder: string): Promise<string[]> {
    const names: string[] = [];
    for await (const { name } of this.#entries(folder)) names.push(name);
    return names;
  }

  async *walk(folder: string): AsyncIterable<StoredFile> {
    for await (const { name, isFolder, bytes } of this.#entries(folder)) {
      const path = posix.join(folder, name);
      if (isFolder) yield* this.walk(path);
      else yield { path, bytes };
    }
  }

  async exists(path: string): Promise<boolean> {
    return (await this.size(path)) !== undefined;
  }

  async size(path: string): Promise<number | undefined> {
    const answer = await this.#hdfs.json(this.#full(path), { method: 'GET', op: 'GETFILESTATUS' });
    return answer && entryOf(answer.FileStatus).bytes;
  }

  async read(path: string): Promise<string | undefined> {
    return (await this.readBytes(path))?.toString();
  }

  readBytes(path: string, range?: ByteRange): Promise<Buffer | undefined> {
    const parameters = range && { offset: range.start, length: range.end - range.start };
    return this.#hdfs.call(this.#full(path), { method: 'GET', op: 'OPEN', parameters });
  }

  stage(path: string): StagedFile {
    let written: number | undefined;
    const append = async (body: readonly Uint8Array[]): Promise<void> => {
      const operation =
        written === undefined
          ? ({ method: 'PUT', op: 'CREATE' } as const)
          : ({ method: 'POST', op: 'APPEND' } as const);
      if (!(await this.#hdfs.call(this.#full(path), { ...operation, body }))) throw this.#removed(path);
      written = body.reduce((sum, { length }) => sum + length, written ?? 0);
    };
    const seal = async (body: readonly Uint8Array[]): Promise<void> => {
      await append(body);
      // What is published cannot be taken back, so the name node's word on the length comes first.
      if ((await this.size(path)) !== written) throw this.#removed(path);
    };
    return { path, append, seal };
  }

  async put(path: string, content: Uint8Array): Promise<void> {
    const scratch = posix.join(posix.dirname(path), `.${randomUUID()}.tmp`);
    await this.stage(scratch).seal([content]);
    const parameters = { destination: this.#full(path), renameoptions: 'OVERWRITE' };
    if (!(await this.#hdfs.call(this.#full(scratch), { method: 'PUT', op: 'RENAME', parameters })))
      throw this.#removed(scratch);
  }

  async createIfAbsent(path: string, text: string, scratch: string): Promise<boolean> {
    await this.stage(scratch).seal([Buffer.from(text)]);
    if (await this.#move(scratch, path)) return true;
    await this.remove(scratch);
    if (await this.exists(path)) return false;
    throw this.#removed(scratch);
  }

  async publish(staged: string, path: string): Promise<void> {
    // A task that is taking over may have moved it first.
    if ((await this.#move(staged, path)) || !(await this.exists(staged))) return;
    if (!(await this.exists(path))) throw this.#removed(posix.dirname(path));
    throw new FatalError(
      `Cannot publish "${this.describe(path)}": another file has that name. Move it away.`,
    );
  }

  async remove(path: string): Promise<void> {
    await this.#hdfs.json(this.#full(path), { method: 'DELETE', op: 'DELETE' });
  }

  async sweep(folder: string, isAbandoned: (name: string) => boolean): Promise<void> {
    for (const name of (await this.list(folder)).filter(isAbandoned)) await this.remove(`${folder}/${name}`);
  }

  async close(): Promise<void> {
    this.#hdfs.close();
  }

  /** False if the file is gone or its new name is taken. HDFS gives the same answer for a missing folder. */
  async #move(from: string, to: string): Promise<boolean> {
    const rename: Operation = { method: 'PUT', op: 'RENAME', parameters: { destination: this.#full(to) } };
    const moved = async (): Promise<boolean> =>
      (await this.#hdfs.json(this.#full(from), rename))?.boolean === true;
    if (await moved()) return true;
    if (!(await this.exists(from))) return false;
    await this.#hdfs.json(posix.dirname(this.#full(to)), { method: 'PUT', op: 'MKDIRS' });
    return moved();
  }

  async *#entries(folder: string): AsyncIterable<Entry> {
    for (let startAfter = ''; ;) {
      const operation: Operation = {
        method: 'GET',
        op: 'LISTSTATUS_BATCH',
        parameters: startAfter ? { startAfter } : {},
      };
      const answer = await this.#hdfs.json(this.#full(folder), operation);
      if (!answer) return;
      const listing = member(answer.DirectoryListing);
      const statuses = member(member(listing.partialListing).FileStatuses).FileStatus;
      const entries = (Array.isArray(statuses) ? statuses : [])
        .map(entryOf)
        .filter(({ name }) => name !== '');
      yield* entries;
      startAfter = entries.at(-1)?.name ?? '';
      if (listing.remainingEntries === 0 || startAfter === '') return;
    }
  }

  #full(path: string): string {
    return posix.resolve('/', this.#location.folder, `./${path}`);
  }

  #removed(path: string): TransientError {
    return new TransientError(
      `"${this.describe(path)}" was removed or changed while in use, perhaps by a task that took over the partition.`,
    );
  }
}

function member(value: Value | undefined): Struct {
  if (isStruct(value)) return value;
  throw new FatalError('The server does not answer as WebHDFS does. Check webhdfs.url.');
}

function entryOf(status: Value | undefined): Entry {
  const { pathSuffix, type, length } = member(status);
  return {
    name: typeof pathSuffix === 'string' ? pathSuffix : '',
    isFolder: type === 'DIRECTORY',
    bytes: Number(length),
  };
}
