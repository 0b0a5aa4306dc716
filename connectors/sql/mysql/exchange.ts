import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { Connection } from 'mysql2';
import { Bell } from '../../../core/sdk/index.js';

/** Past this, the socket is not read until the packets are taken. */
const MAX_WAITING_BYTES = 1 << 20;
const HEADER_BYTES = 4;

/** What mysql2 hands a command, and asks of one. It publishes no types for this. */
interface Packet {
  readonly buffer: Buffer;
  readonly offset: number;
  readonly end: number;
  isError(): boolean;
  asError(encoding: string): Error;
}

interface Commandable {
  addCommand(command: Exchange): void;
  writePacket(packet: { buffer: Buffer; length(): number; writeHeader(sequence: number): void }): void;
  _resetSequenceId(): void;
}

function isCommandable(driver: object): driver is Commandable {
  return 'addCommand' in driver && 'writePacket' in driver && '_resetSequenceId' in driver;
}

export interface Request {
  readonly payload: Buffer;
  /** Sees each packet of the reply in turn. Undefined for a command that has no reply. */
  readonly isLast: ((packet: Buffer) => boolean) | undefined;
  /** How long the server may send nothing while we wait. 0 is no limit. */
  readonly silenceMs: number;
}

export function isEof(packet: Buffer): boolean {
  return packet[0] === 0xfe && packet.length < 9;
}

/** One command whose reply is taken as raw packets, many at a time and with back-pressure. */
export class Exchange extends EventEmitter {
  readonly #driver: Connection & Commandable;
  readonly #request: Request;
  readonly #explain: (cause: unknown) => Error;
  readonly #bell = new Bell();
  #packets: Buffer[] = [];
  #bytes = 0;
  #silentMs = 0;
  #outcome: Error | 'ended' | undefined;

  constructor(driver: Connection, request: Request, explain: (cause: unknown) => Error) {
    super();
    if (!isCommandable(driver)) throw new Error('This release of mysql2 takes no raw commands.');
    this.#driver = driver;
    this.#request = request;
    this.#explain = explain;
    driver.addCommand(this);
  }

  /** The packets that have come, none if the wait ran out, or undefined after the last. */
  async take(maxWaitMs = Infinity): Promise<Buffer[] | undefined> {
    const { silenceMs } = this.#request;
    const deadline = performance.now() + maxWaitMs;
    // A turn of the event loop lets the socket hand over all that it has, so that batches are full.
    await setImmediate();
    while (this.#packets.length === 0 && !this.#outcome) {
      const now = performance.now();
      if (now >= deadline) return [];
      if (silenceMs > 0 && this.#silentMs >= silenceMs)
        throw this.#explain(new Error(`the server has sent nothing for ${silenceMs} ms`));
      await this.#bell.wait(Math.min(deadline - now, silenceMs > 0 ? silenceMs - this.#silentMs : Infinity));
      this.#silentMs += performance.now() - now;
      await setImmediate();
    }
    const packets = this.#packets;
    if (packets.length === 0) {
      if (this.#outcome === 'ended') return undefined;
      throw this.#explain(this.#outcome);
    }
    const wasPaused = this.#bytes >= MAX_WAITING_BYTES;
    this.#packets = [];
    this.#bytes = this.#silentMs = 0;
    if (wasPaused) this.#driver.resume();
    return packets;
  }

  /** mysql2 calls this with no packet to start the command, and then for each packet. True ends the command. */
  execute(packet: Packet | undefined): boolean {
    if (!packet) {
      this.#send();
      return !this.#request.isLast;
    }
    if (packet.isError()) {
      this.onResult(packet.asError('utf8'));
      return true;
    }
    const payload = packet.buffer.subarray(packet.offset, packet.end);
    if (this.#packets.push(payload) === 1) this.#bell.ring();
    this.#bytes += payload.length + HEADER_BYTES;
    if (this.#request.isLast?.(payload)) this.#outcome = 'ended';
    else if (this.#bytes >= MAX_WAITING_BYTES) this.#driver.pause();
    return this.#outcome === 'ended';
  }

  /** mysql2 calls this when the connection fails. */
  onResult(error: Error): void {
    this.#outcome ??= error;
    this.#bell.ring();
  }

  #send(): void {
    const { payload } = this.#request;
    const buffer = Buffer.concat([Buffer.alloc(HEADER_BYTES), payload]);
    buffer.writeUIntLE(payload.length, 0, 3);
    this.#driver._resetSequenceId();
    this.#driver.writePacket({
      buffer,
      length: () => buffer.length,
      writeHeader: (sequence: number) => void buffer.writeUInt8(sequence, 3),
    });
  }
}
