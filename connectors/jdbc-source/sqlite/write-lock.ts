import { FatalError } from '../../../core/sdk/index.js';
import type { SqliteAddress } from '../../sql/sqlite/address.js';
import { SqliteConnection } from '../../sql/sqlite/connection.js';
import { RESULT, resultCode } from '../../sql/sqlite/errors.js';

/** SQLite shows that a write is open only to one who asks for the lock. This asks, lets go, and writes nothing. */
export class WriteLock {
  readonly #address: SqliteAddress;
  readonly #signal: AbortSignal;
  #connection: SqliteConnection | undefined;

  constructor(address: SqliteAddress, signal: AbortSignal) {
    this.#address = { ...address, busyTimeoutMs: 0 };
    this.#signal = signal;
  }

  async isHeld(): Promise<boolean> {
    try {
      this.#connection ??= await SqliteConnection.open(this.#address, 'lock', this.#signal);
      await this.#connection.exec('begin immediate; rollback', 'looking for an open transaction');
      return false;
    } catch (cause) {
      if (resultCode(cause) === RESULT.busy) return true;
      if (resultCode(cause) !== RESULT.readOnly) throw cause;
      throw new FatalError(
        `The SQLite file ${this.#address.file} is read-only to this process, which so cannot see an open transaction. ` +
          'Allow it to write, or set late.commit.guard=false.',
        { cause },
      );
    }
  }

  async close(): Promise<void> {
    await this.#connection?.close();
  }
}
