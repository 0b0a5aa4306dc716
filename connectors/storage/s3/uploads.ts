import type { CompletedPart } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { FatalError, TransientError } from '../../../core/sdk/index.js';
import type { Bucket, Upload } from './bucket.js';
import { Spool, type Waiting } from './spool.js';

const MAX_PARTS = 10_000;
/** A store that does not answer must not hold up a stop. The next owner sweeps what is left. */
const ABORT_TIMEOUT_MS = 3000;

interface OpenObject {
  readonly waiting: Waiting;
  readonly parts: CompletedPart[];
  readonly Tagging: string | undefined;
  upload?: Upload;
}

/**
 * The objects that one store is writing. A small one is sent whole at its end, and a large one in parts of equal
 * size, which some vendors insist on. One part is in memory at a time.
 */
export class Uploads {
  readonly #bucket: Bucket;
  readonly #partBytes: number;
  readonly #spool = new Spool();
  readonly #open = new Map<string, OpenObject>();
  readonly #oneAtATime = pLimit(1);

  constructor(bucket: Bucket, partBytes: number) {
    this.#bucket = bucket;
    this.#partBytes = partBytes;
  }

  /** Returns the function that adds to the object, and ends it if `isLast`. */
  writer(key: string, Tagging?: string): (pieces: readonly Uint8Array[], isLast: boolean) => Promise<void> {
    let object: OpenObject | undefined;
    return async (pieces, isLast) => {
      if (!object && isLast && pieces.reduce((sum, { length }) => sum + length, 0) <= this.#partBytes)
        return this.#bucket.put(key, Buffer.concat(pieces), { Tagging });
      if (!object) this.#open.set(key, (object = { waiting: { blocks: [], bytes: 0 }, parts: [], Tagging }));
      for (const piece of pieces) await this.#add(key, object, piece);
      if (isLast) await this.#end(key, object);
    };
  }

  /** Forgets an object that has not been ended. */
  async drop(key: string, signal?: AbortSignal): Promise<void> {
    const object = this.#open.get(key);
    if (!object) return;
    this.#open.delete(key);
    this.#spool.drop(object.waiting);
    if (object.upload) await this.#bucket.abort(object.upload, signal);
  }

  async close(): Promise<void> {
    const signal = AbortSignal.timeout(ABORT_TIMEOUT_MS);
    await Promise.allSettled([...this.#open.keys()].map((key) => this.drop(key, signal)));
    await this.#spool.close();
  }

  async #add(key: string, object: OpenObject, piece: Uint8Array): Promise<void> {
    for (let rest = piece; rest.length > 0;) {
      if (object.waiting.bytes === this.#partBytes) await this.#sendPart(key, object);
      const room = this.#partBytes - object.waiting.bytes;
      await this.#spool.add(object.waiting, rest.subarray(0, room));
      rest = rest.subarray(room);
    }
  }

  async #end(key: string, object: OpenObject): Promise<void> {
    if (object.upload) await this.#bucket.complete(await this.#sendPart(key, object), object.parts);
    else await this.#send(key, object, (bytes) => this.#bucket.put(key, bytes, { Tagging: object.Tagging }));
    this.#open.delete(key);
  }

  async #sendPart(key: string, object: OpenObject): Promise<Upload> {
    const number = object.parts.length + 1;
    if (number > MAX_PARTS)
      throw new FatalError(`"${key}" needs more than ${MAX_PARTS} parts. Raise s3.part.size.`);
    const upload = (object.upload ??= await this.#bucket.begin(key, object.Tagging));
    object.parts.push(await this.#send(key, object, (bytes) => this.#bucket.putPart(upload, number, bytes)));
    return upload;
  }

  #send<T>(key: string, object: OpenObject, request: (bytes: Uint8Array) => Promise<T>): Promise<T> {
    return this.#oneAtATime(async () => {
      const bytes = Buffer.allocUnsafeSlow(object.waiting.bytes);
      await this.#spool.take(object.waiting, bytes);
      if (this.#open.get(key) !== object)
        throw new TransientError(`"${key}" was removed while it was being written.`);
      return request(bytes);
    });
  }
}
