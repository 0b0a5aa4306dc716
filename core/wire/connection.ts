import type { Socket } from 'node:net';
import { recycleBatchMemory } from '../log/batch/memory.js';
import { asError } from '../log/errors.js';
import { MAX_TIMER_MS } from '../sdk/index.js';
import { plainAddress } from './access/advertised.js';
import { Login } from './access/login.js';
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
const LOGIN_FRAME_BYTES = 16 * 1024;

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
  #givingWay = 0;
  #hungUp = false;
  readonly #openedAt = performance.now();
  /** When a request last began to arrive, or was answered. */
  #activeAt = this.#openedAt;
  #finish = (): void => {};

  constructor(socket: Socket, listener: Listener, advertised: Address) {
    this.#socket = socket;
    this.#listener = listener;
    const clientHost = plainAddress(socket.remoteAddress);
    this.#peer = {
      broker: listener.broker,
      clientHost,
      login: new Login(listener, clientHost),
      advertised,
      signal: this.#gone.signal,
      listener,
      channel: this,
    };
    this.finished = new Promise((resolve) => (this.#finish = resolve));
    socket.on('data', (chunk: Buffer) => {
      if (this.#hungUp) return;
      if (this.#held === 0) this.#activeAt = performance.now();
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
      this.#unmute();
    });
  }

  mute(ms: number): void {
    if (ms <= 0 || this.#gone.signal.aborted) return;
    clearTimeout(this.#muted);
    this.#muted = setTimeout(this.#unmute, Math.min(ms, MAX_TIMER_MS));
  }

  hangUp(): void {
    this.#hungUp = true;
  }

  giveWay(): Promise<void> {
    this.#givingWay++;
    return new Promise((resolve) => {
      setImmediate(() => {
        resolve();
        setImmediate(() => {
          this.#givingWay--;
          this.#advance();
        });
      });
    });
  }

  /** Closes the connection if it has outstayed one of its time limits. */
  checkTime(): void {
    const { settings, requestMemory, responseMemory } = this.#listener;
    const now = performance.now();
    const waitsOnUs = this.#underWay.length > 0 || this.#muted !== undefined;
    const quietMs = waitsOnUs ? 0 : now - this.#activeAt;
    const inTheWay =
      (requestMemory.free === 0 && this.#held >= ALLOWANCE_BYTES) ||
      (responseMemory.free === 0 && this.#socket.writableLength >= ALLOWANCE_BYTES);
    const maxIdleMs = settings['connections.max.idle.ms'];
    if (!this.#peer.login.done && now - this.#openedAt > settings['connection.login.timeout.ms']) {
      this.#fail(new ProtocolError('it did not log in within connection.login.timeout.ms'));
    } else if (inTheWay && quietMs > settings['connection.stall.timeout.ms']) {
      this.#fail(new ProtocolError('it held memory for longer than connection.stall.timeout.ms'));
    } else if (maxIdleMs < 0 || quietMs <= maxIdleMs) {
      return;
    }
    this.close();
  }

  close(): void {
    this.hangUp();
    this.#socket.destroy();
    this.#advance();
  }

  readonly #unmute = (): void => {
    clearTimeout(this.#muted);
    this.#muted = undefined;
    this.#activeAt = performance.now();
    this.#advance();
  };

  readonly #advance = (): void => {
    try {
      this.#startCalls();
    } catch (error) {
      this.#fail(error);
    }
    const busy = this.#underWay.length > 0 || this.#givingWay > 0;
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
    // Reading on behind a long poll or a throttle would only keep memory from those who can use it.
    const heldUp = this.#muted !== undefined || this.#underWay[0]?.call.pipelined === false;
    if (heldUp || !this.#peer.login.done || (busy && this.#held >= READ_AHEAD_BYTES)) return false;
    return this.#listener.requestMemory.admits(this.#wake, !busy);
  }

  /** The pool calls this from within another connection's turn. */
  readonly #wake = (): void => queueMicrotask(this.#advance);

  #startCalls(): void {
    while (!this.#hungUp && this.#givingWay === 0) {
      const last = this.#underWay.at(-1);
      // A login changes how the next frame is read, so nothing is decoded ahead of a request that runs alone.
      if (last && !(last.call.pipelined && this.#underWay.length < MAX_UNDER_WAY)) return;
      const turn = (this.#next ??= this.#decodeNext());
      if (!turn || (last && !turn.call.pipelined) || this.#muted || this.#socket.writableNeedDrain) return;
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
    const limit = this.#peer.login.done
      ? this.#listener.settings['socket.request.max.bytes']
      : LOGIN_FRAME_BYTES;
    const frame = this.#frames.next(limit);
    return frame && { call: decodeCall(frame, this.#peer), size: SIZE_BYTES + frame.length };
  }

  #answer(turn: Turn, response: Buffer[]): void {
    turn.response = response;
    this.#activeAt = performance.now();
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
    const sent = (error?: Error | null): void => {
      responseMemory.give(size);
      if (!error) recycleBatchMemory(chunks);
    };
    for (const [index, chunk] of chunks.entries()) {
      socket.write(chunk, index === chunks.length - 1 ? sent : undefined);
    }
  }

  #release(bytes: number): void {
    this.#held -= bytes;
    this.#listener.requestMemory.give(bytes, this.#wake);
  }

  #fail(thrown: unknown): void {
    const error = asError(thrown);
    const { broker, warn } = this.#listener;
    const closed = `Closed a Kafka connection from ${this.#peer.clientHost}`;
    this.hangUp();
    if (error instanceof ProtocolError) return warn(`${closed}: ${error.message}.`);
    if (!this.#gone.signal.aborted) broker.report.error(`${closed}: ${error.stack ?? error.message}`);
    // A later response must not take the place of the one that is missing.
    this.#socket.destroy();
  }

  #dispose(): void {
    this.hangUp();
    this.#release(this.#held);
    this.#finish();
  }
}
