const MAX_BYTES = 8 * 2 ** 20;
const MAX_BATCHES = 64;

/** The batches that a source has sent and that are not yet acknowledged: few enough to bound memory, enough to hide an fsync. */
export class SendWindow {
  readonly #open: { readonly bytes: number; readonly done: Promise<void> }[] = [];
  readonly #failure = new AbortController();
  #bytes = 0;
  #last: Promise<void> = Promise.resolve();

  /** Aborts as soon as any batch fails. */
  get failed(): AbortSignal {
    return this.#failure.signal;
  }

  /** Runs `then` once this batch and all before it are done, and resolves when there is room for another. */
  async add(bytes: number, sent: Promise<void>, then: () => Promise<void>): Promise<void> {
    const done = (this.#last = Promise.all([this.#last, sent]).then(then));
    done.then(
      () => void (this.#bytes -= this.#open.shift()?.bytes ?? 0),
      (error: unknown) => this.#failure.abort(error),
    );
    this.#open.push({ bytes, done });
    this.#bytes += bytes;
    while (this.#bytes > MAX_BYTES || this.#open.length > MAX_BATCHES) await this.#open[0]?.done;
  }

  drained(): Promise<void> {
    return this.#last;
  }
}
