import { createRequire } from 'node:module';

/** Compression of a batch's records, in the framing that Kafka's clients use. */
export interface Codec {
  compress(plain: Buffer): Buffer;
  /** Throws an InflatedTooLargeError, before it has taken the memory, rather than pass `maxBytes`. */
  inflate(packed: Buffer, maxBytes: number): Buffer;
}

/** Loads a native library on first use. Batches are decoded synchronously, which rules out `import()`. */
export function onFirstUse<Library>(name: string): () => Library {
  let library: Library | undefined;
  return () => (library ??= createRequire(import.meta.url)(name) as Library);
}
