/** A file that is being written. No reader may rely on it until `seal` has resolved. */
export interface StagedFile {
  readonly path: string;
  /** Holds nothing in memory once it resolves. A file that is removed meanwhile fails, or is still whole. */
  append(pieces: readonly Uint8Array[]): Promise<void>;
  /** Writes the last pieces and makes the whole file durable. */
  seal(pieces: readonly Uint8Array[]): Promise<void>;
}

export type Tags = Readonly<Record<string, string | number>>;

export interface StoredFile {
  readonly path: string;
  readonly bytes: number;
}

/** From `start` up to, and not including, `end`. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/**
 * Where a lake's files live. Paths are relative to the store's root, with `/` between their parts, and folders
 * appear as needed. Every failure is a TransientError or a FatalError.
 */
export interface Store {
  /** Where a path is, for a person. */
  describe(path: string): string;
  /** Throws if files could not be written under `folder`. Changes nothing. */
  check(folder: string): Promise<void>;
  /** The names in a folder, in any order; none if it is absent. */
  list(folder: string): Promise<string[]>;
  /** Every file under a folder, at any depth and in any order. */
  walk(folder: string): AsyncIterable<StoredFile>;
  exists(path: string): Promise<boolean>;
  /** Undefined if the file is absent. */
  size(path: string): Promise<number | undefined>;
  /** A small file's text. What this returns survives a crash, even if its writer died before making sure. */
  read(path: string): Promise<string | undefined>;
  /** A file, or a part of it that is not empty. The caller bounds the size. Undefined if the file is absent. */
  readBytes(path: string, range?: ByteRange): Promise<Buffer | undefined>;
  /** The path must be unused. It may be a final one, if readers come to it only by way of a later commit. */
  stage(path: string): StagedFile;
  /** Writes a small file whole and durably, in place of any that is there. */
  put(path: string, content: Uint8Array): Promise<void>;
  /**
   * Creates a small file whole and durably, or returns false if it exists. Of several rivals, one wins.
   * After an error the file may or may not exist. `scratch` is an unused path, which a crash may leave behind.
   */
  createIfAbsent(path: string, text: string, scratch: string): Promise<boolean>;
  /**
   * Moves a sealed file into view, whole and durably. Does nothing more if it has been moved already.
   * `tags` describe the file, for a store that is set to keep them.
   */
  publish(staged: string, path: string, tags?: Tags): Promise<void>;
  /** Does nothing if the file is absent. */
  remove(path: string): Promise<void>;
  /** Removes a folder's own files whose names `isAbandoned` picks, and the unfinished uploads of such files. */
  sweep(folder: string, isAbandoned: (name: string) => boolean): Promise<void>;
  /** Drops what is staged and not sealed, as far as it can, and ends the store's connections. */
  close(): Promise<void>;
}
