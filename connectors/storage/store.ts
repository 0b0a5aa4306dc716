/** A file that is being written. No reader may rely on it until `seal` has resolved. */
export interface StagedFile {
  readonly path: string;
  /** The first call creates the file. A later one fails if the file has been removed meanwhile. */
  append(pieces: readonly Uint8Array[]): Promise<void>;
  /** Writes the last pieces and makes the whole file durable. */
  seal(pieces: readonly Uint8Array[]): Promise<void>;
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
  exists(path: string): Promise<boolean>;
  /** A small file's text. What this returns survives a crash, even if its writer died before making sure. */
  read(path: string): Promise<string | undefined>;
  stage(path: string): StagedFile;
  /**
   * Creates a small file whole and durably, or returns false if it exists. Of several rivals, one wins.
   * After an error the file may or may not exist. `scratch` is an unused path, which a crash may leave behind.
   */
  createIfAbsent(path: string, text: string, scratch: string): Promise<boolean>;
  /** Moves a sealed file into view, whole and durably. Does nothing more if it has been moved already. */
  publish(staged: string, path: string): Promise<void>;
  /** Does nothing if the file is absent. */
  remove(path: string): Promise<void>;
}
