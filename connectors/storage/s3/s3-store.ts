import { posix } from 'node:path';
import type { CompletedPart } from '@aws-sdk/client-s3';
import { FatalError, TransientError } from '../../../core/sdk/index.js';
import type { S3Location } from '../location.js';
import type { ByteRange, StagedFile, Store, StoredFile, Tags } from '../store.js';
import { Bucket } from './bucket.js';
import { DEFAULT_PART_BYTES, MIN_PART_BYTES } from './config.js';
import { s3Error, statusOf } from './s3-error.js';
import { Uploads } from './uploads.js';

/** S3 copies at most 5 GiB in one request. */
const MAX_COPY_BYTES = 4 * 2 ** 30;
const PRECONDITION_FAILED = 412;

/** A folder in a bucket. A file is published by a copy inside the store, which readers see whole or not at all. */
export class S3Store implements Store {
  readonly #location: S3Location;
  readonly #bucket: Bucket;
  readonly #uploads: Uploads;
  readonly #maxCopyBytes: number;
  #honoursConditions = false;

  constructor(location: S3Location, maxCopyBytes = MAX_COPY_BYTES) {
    this.#location = location;
    this.#bucket = new Bucket(location);
    this.#uploads = new Uploads(this.#bucket, location.partBytes ?? DEFAULT_PART_BYTES);
    this.#maxCopyBytes = maxCopyBytes;
  }

  describe(path: string): string {
    return `s3://${this.#location.bucket}/${this.#keyOf(path)}`;
  }

  check(folder: string): Promise<void> {
    return this.#at(folder, async (key) => {
      await this.#bucket.pages(prefixOf(key), { MaxKeys: 1 })[Symbol.asyncIterator]().next();
    });
  }

  list(folder: string): Promise<string[]> {
    return this.#at(folder, async (key) => {
      const prefix = prefixOf(key);
      const names = new Set<string>();
      for await (const page of this.#bucket.pages(prefix, { Delimiter: '/' })) {
        for (const { Key = '' } of page.Contents ?? []) names.add(Key.slice(prefix.length));
        for (const { Prefix = '' } of page.CommonPrefixes ?? []) names.add(Prefix.slice(prefix.length, -1));
      }
      names.delete('');
      return [...names];
    });
  }

  async *walk(folder: string): AsyncIterable<StoredFile> {
    const root = prefixOf(this.#keyOf(''));
    try {
      for await (const page of this.#bucket.pages(prefixOf(this.#keyOf(folder)))) {
        for (const { Key = '/', Size = 0 } of page.Contents ?? [])
          if (!Key.endsWith('/')) yield { path: Key.slice(root.length), bytes: Size };
      }
    } catch (error) {
      throw s3Error(error, this.describe(folder));
    }
  }

  async exists(path: string): Promise<boolean> {
    return (await this.size(path)) !== undefined;
  }

  size(path: string): Promise<number | undefined> {
    return this.#at(path, async (key) => (await this.#bucket.head(key))?.ContentLength);
  }

  async read(path: string): Promise<string | undefined> {
    return (await this.readBytes(path))?.toString();
  }

  readBytes(path: string, range?: ByteRange): Promise<Buffer | undefined> {
    return this.#at(path, (key) => this.#bucket.get(key, range));
  }

  stage(path: string): StagedFile {
    const write = this.#uploads.writer(this.#keyOf(path));
    return {
      path,
      append: (pieces) => this.#at(path, () => write(pieces, false)),
      seal: (pieces) => this.#at(path, () => write(pieces, true)),
    };
  }

  put(path: string, content: Uint8Array): Promise<void> {
    return this.#at(path, (key) => this.#bucket.put(key, content));
  }

  createIfAbsent(path: string, text: string, scratch: string): Promise<boolean> {
    const writer = encodeURIComponent(posix.basename(scratch));
    return this.#at(path, async (key) => {
      await this.#insistOnConditions(this.#keyOf(scratch));
      if (await this.#putIfAbsent(key, Buffer.from(text), { writer })) return true;
      // The SDK sends a request again when its answer is lost, so the object in the way may be this very one.
      return (await this.#bucket.head(key))?.Metadata?.writer === writer;
    });
  }

  publish(staged: string, path: string, tags: Tags = {}): Promise<void> {
    const from = this.#keyOf(staged);
    const tagging =
      this.#location.tags &&
      Object.entries({ ...this.#location.tags, ...tags })
        .map((pair) => pair.map(encodeURIComponent).join('='))
        .join('&');
    return this.#at(path, async (key) => {
      const bytes = (await this.#bucket.head(from))?.ContentLength;
      if (bytes === undefined) return;
      try {
        if (this.#location.encryption?.kind === 'customer') await this.#sendAgain(from, key, bytes, tagging);
        else if (bytes <= this.#maxCopyBytes) await this.#bucket.copy(from, key, tagging);
        else await this.#copyInParts(from, key, bytes, tagging);
      } catch (error) {
        // A task that is taking over may have moved it first.
        if (await this.#bucket.head(from)) throw error;
      }
      await this.#bucket.delete(from);
    });
  }

  remove(path: string): Promise<void> {
    return this.#at(path, async (key) => {
      await this.#uploads.drop(key);
      await this.#bucket.delete(key);
    });
  }

  async sweep(folder: string, isAbandoned: (name: string) => boolean): Promise<void> {
    await this.#at(folder, async (key) => {
      for await (const upload of this.#bucket.unfinishedUploads(prefixOf(key))) {
        const name = upload.Key.slice(prefixOf(key).length);
        if (!name.includes('/') && isAbandoned(name)) await this.#bucket.abort(upload);
      }
    });
    for (const name of (await this.list(folder)).filter(isAbandoned)) await this.remove(`${folder}/${name}`);
  }

  async close(): Promise<void> {
    await this.#uploads.close();
    this.#bucket.close();
  }

  async #putIfAbsent(key: string, content: Uint8Array, Metadata?: Record<string, string>): Promise<boolean> {
    try {
      await this.#bucket.put(key, content, { IfNoneMatch: '*', Metadata });
      return true;
    } catch (error) {
      if (statusOf(error) === PRECONDITION_FAILED) return false;
      throw error;
    }
  }

  /** Some stores accept If-None-Match and ignore it, which would let two tasks both commit. */
  async #insistOnConditions(scratch: string): Promise<void> {
    if (this.#honoursConditions) return;
    const content = Buffer.from('probe');
    await this.#bucket.put(scratch, content);
    // Twice, since a task that is taking over may sweep the probe away between two requests.
    const honours =
      !(await this.#putIfAbsent(scratch, content)) || !(await this.#putIfAbsent(scratch, content));
    await this.#bucket.delete(scratch);
    if (!honours) {
      throw new FatalError(
        `The store at "${this.describe('')}" ignores If-None-Match, so a commit could be overwritten. Use a version of it that has conditional writes.`,
      );
    }
    this.#honoursConditions = true;
  }

  /** A copy under a customer's key comes out scrambled in SeaweedFS, with no error. So the bytes pass through here. */
  async #sendAgain(from: string, key: string, bytes: number, tagging: string | undefined): Promise<void> {
    await this.#abortUploadsOf(key);
    const write = this.#uploads.writer(key, tagging);
    for (let start = 0; start < bytes; start += MIN_PART_BYTES) {
      const end = Math.min(start + MIN_PART_BYTES, bytes);
      const piece = await this.#bucket.get(from, { start, end });
      if (piece?.length !== end - start)
        throw new TransientError(`"${from}" was removed while it was being published.`);
      await write([piece], end === bytes);
    }
    if (bytes === 0) await write([], true);
  }

  /** An earlier try that was killed left its parts, which are charged for. */
  async #abortUploadsOf(key: string): Promise<void> {
    for await (const left of this.#bucket.unfinishedUploads(key))
      if (left.Key === key) await this.#bucket.abort(left);
  }

  async #copyInParts(from: string, key: string, bytes: number, tagging: string | undefined): Promise<void> {
    await this.#abortUploadsOf(key);
    const upload = await this.#bucket.begin(key, tagging);
    const parts: CompletedPart[] = [];
    for (let start = 0; start < bytes; start += this.#maxCopyBytes) {
      const range = { start, end: Math.min(start + this.#maxCopyBytes, bytes) };
      parts.push(await this.#bucket.copyPart(upload, parts.length + 1, from, range));
    }
    await this.#bucket.complete(upload, parts);
  }

  #keyOf(path: string): string {
    return posix.join('/', this.#location.folder, path).replace(/^\/|\/$/g, '');
  }

  async #at<T>(path: string, action: (key: string) => Promise<T>): Promise<T> {
    try {
      return await action(this.#keyOf(path));
    } catch (error) {
      throw s3Error(error, this.describe(path));
    }
  }
}

function prefixOf(key: string): string {
  return key === '' ? '' : `${key}/`;
}
