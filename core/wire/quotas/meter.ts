/** A client that has been quiet may take this long's worth of its rate at once. */
export const BURST_MS = 1000;
/** Client ids are the clients' to choose, so the least recently seen are forgotten. */
const MAX_CLIENTS = 10_000;
/** Longer ids share an account with those that start alike, which bounds what each takes. */
const MAX_ID_LENGTH = 256;

/** A leaky bucket for each client id. */
export class Meter {
  readonly #accounts = new Map<string, { readonly owedBytes: number; readonly at: number }>();

  /** Counts bytes against a rate in bytes a second, and returns how long the client must now wait. */
  charge(clientId: string, bytes: number, rate: number, now: number): number {
    const id =
      clientId.length > MAX_ID_LENGTH ? Buffer.from(clientId).toString('utf8', 0, MAX_ID_LENGTH) : clientId;
    const account = this.#accounts.get(id);
    const carried = account ? account.owedBytes - ((now - account.at) * rate) / 1000 : 0;
    const owedBytes = Math.max(0, carried) + bytes;
    this.#accounts.delete(id);
    this.#accounts.set(id, { owedBytes, at: now });
    if (this.#accounts.size > MAX_CLIENTS) {
      const [oldest = id] = this.#accounts.keys();
      this.#accounts.delete(oldest);
    }
    return Math.min(Math.max(0, Math.round((1000 * owedBytes) / rate - BURST_MS)), 2 ** 31 - 1);
  }
}
