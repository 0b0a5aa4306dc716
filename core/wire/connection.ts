import type { Socket } from 'node:net';
import { asError } from '../log/errors.js';
import { MAX_TIMER_MS } from '../sdk/index.js';
import { ProtocolError } from './codec/reader.js';
import { sizeOf } from './codec/writer.js';
import type { Address, Channel, Listener } from './context.js';
import { type Call, decodeCall, type Peer } from './dispatch.js';
import { Frames, SIZE_BYTES } from './frames.js';

/** What a connection may hold however full the pool is, so that heartbeats and fetches always get through. */
const ALLOWANCE_BYTES = 64 * 1024;
/** How far a connection reads ahead of the requests that it has under way. */
const READ_AHEAD_BYTES = 16 * 2 ** 20;
const MAX_UNDER_WAY = 256;

interface Turn {
  readonly call: Call;
  readonly size: number;
  response?: Buffer[];
}

/** One client's socket: takes requests in order, answers them in order, and stops reading when it holds too much. */
export class Connection implements Channel {
  /** Resolves when the socket has closed and no handler is still running. */
  readonly finished: Promise<void>;
  readonly #socket: Socket;
  readonly #listener: Listener;
  readonly #peer: Peer;
  readonly #frames = new Frames();
  readonly #gone = new AbortController();
  readonly #underWay: Turn[] = [];
  #next: Turn | undefined;
  /** Bytes received and not yet answered. */
  #held = 0;
  #muted: NodeJS.Timeout | undefined;
  #hungUp = false;
  #finish = (): void => {};

  constructor(socket: Socket, listener: Listener, advertised: Address) {
    this.#socket = socket;
    this.#listener = listener;
    this.#peer = {
      broker: listener.broker,
      clientHost: socket.remoteAddress?.replace(/^::ffff:/, '') ?? '',
      principal: 'User:ANONYMOUS',
      advertised,
      signal: this.#gone.signal,
      listener,
      channel: this,
    };
    this.finished = new Promise((resolve) => (this.#finish = resolve));
    socket.on('data', (chunk: Buffer) => {
      if (this.#hungUp) return;
      this.#frames.push(chunk);
      this.#held += chunk.length;
      listener.requestMemory.take(chunk.length);
      this.#advance();
    });
    socket.on('drain', this.#advance);
    // A reset is a client's ordinary way to leave, and 'close' follows it.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#gone.abort();
      this.#advance();
    });
  }

  mute(ms: number): void {
    if (ms <= 0) return;
    clearTimeout(this.#muted);
    this.#muted = setTimeout(
      () => {
        this.#muted = undefined;
        this.#advance();
      },
      Math.min(ms, MAX_TIMER_MS),
    );
  }

  hangUp(): void {
    this.#hungUp = true;
  }

  close(): void {
    this.hangUp();
    this.#socket.destroy();
    this.#advance();
  }

  readonly #advance = (): void => {
    try {
      this.#startCalls();
    } catch (error) {
      this.#fail(error);
    }
    const busy = this.#underWay.length > 0;
    if (this.#gone.signal.aborted) {
      // A producer with acks=0 may leave as soon as it has sent, so what had arrived whole is still served.
      if (!busy && (this.#hungUp || !this.#next)) this.#dispose();
    } else if (this.#hungUp) {
      if (!busy) this.#socket.destroySoon();
    } else if (this.#mayRead(busy || this.#next !== undefined)) {
      this.#socket.resume();
    } else {
      this.#socket.pause();
    }
  };

  #mayRead(busy: boolean): boolean {
    if (this.#held < ALLOWANCE_BYTES) return true;
    if (busy && this.#held >= READ_AHEAD_BYTES) return false;
    return this.#listener.requestMemory.admits(this.#wake, !busy);
  }

  /** The pool calls this from within another connection's turn. */
  readonly #wake = (): void => queueMicrotask(this.#advance);

  #startCalls(): void {
    while (!this.#hungUp) {
      const turn = (this.#next ??= this.#decodeNext());
      if (!turn || this.#muted || this.#socket.writableNeedDrain) return;
      const last = this.#underWay.at(-1);
      if (last && !(last.call.pipelined && turn.call.pipelined && this.#underWay.length < MAX_UNDER_WAY))
        return;
      this.#next = undefined;
      this.#underWay.push(turn);
      turn.call.run().then(
        (response) => this.#answer(turn, response),
        (error: unknown) => {
          this.#fail(error);
          this.#answer(turn, []);
        },
      );
    }
  }

  #decodeNext(): Turn | undefined {
    const frame = this.#frames.next(this.#listener.settings['socket.request.max.bytes']);
    return frame && { call: decodeCall(frame, this.#peer), size: SIZE_BYTES + frame.length };
  }

  #answer(turn: Turn, response: Buffer[]): void {
    turn.response = response;
    for (let first = this.#underWay[0]; first?.response; first = this.#underWay[0]) {
      this.#underWay.shift();
      this.#send(first.response);
      this.#release(first.size);
    }
    this.#advance();
  }

  #send(chunks: readonly Buffer[]): void {
    const socket = this.#socket;
    if (chunks.length === 0 || !socket.writable) return;
    const { responseMemory } = this.#listener;
    const size = sizeOf(chunks);
    responseMemory.take(size);
    // Responses that become ready together, as those of one fsync do, leave in one system call.
    if (!socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    for (const [index, chunk] of chunks.entries()) {
      socket.write(chunk, index === chunks.length - 1 ? () => responseMemory.give(size) : undefined);
    }
  }

  #release(bytes: number): void {
    this.#held -= bytes;
    this.#listener.requestMemory.give(bytes, this.#wake);
  }

  #fail(thrown: unknown): void {
    const error = asError(thrown);
    const { report } = this.#listener.broker;
    const closed = `Closed a Kafka connection from ${this.#peer.clientHost}`;
    this.hangUp();
    if (error instanceof ProtocolError) return report.warn(`${closed}: ${error.message}.`);
    if (!this.#gone.signal.aborted) report.error(`${closed}: ${error.stack ?? error.message}`);
    // A later response must not take the place of the one that is missing.
    this.#socket.destroy();
  }

  #dispose(): void {
    this.hangUp();
    clearTimeout(this.#muted);
    this.#release(this.#held);
    this.#finish();
  }
}
