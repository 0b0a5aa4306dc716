import { crc32c } from '@node-rs/crc32';
import { readInt64, writeInt64 } from '../batch/header.js';
import { replaceFile, writeUnsynced } from '../disk.js';
import type { LogHome } from '../segment.js';
import { baseOffsetsOf, segmentFile } from '../segment-files.js';
import { Producers } from './producers.js';
import { type ProducerState, sequenceAfter } from './sequences.js';

const SUFFIX = '.snapshot';
const VERSION = 1;
/** Kafka's layout. The checksum covers what follows it. */
const HEAD = { version: 0, crc: 2, count: 6, bytes: 10 } as const;
const ENTRY = {
  producerId: 0,
  epoch: 8,
  lastSequence: 10,
  lastOffset: 14,
  offsetDelta: 22,
  timestamp: 26,
  coordinatorEpoch: 34,
  transactionStart: 38,
  bytes: 46,
} as const;

/** Kafka writes only a producer's last batch. We write an entry for each remembered one, the last last. */
function encodeSnapshot(states: ReadonlyMap<number, ProducerState>): Buffer {
  const count = [...states.values()].reduce((total, { batches }) => total + Math.max(1, batches.length), 0);
  const bytes = Buffer.alloc(HEAD.bytes + count * ENTRY.bytes);
  let at: number = HEAD.bytes;
  for (const [producerId, { epoch, batches, seenAt, transactionStart }] of states) {
    const none = { lastSequence: -1, baseOffset: -1, lastOffset: -1, writtenAt: seenAt };
    for (const { lastSequence, baseOffset, lastOffset, writtenAt } of batches.length > 0 ? batches : [none]) {
      writeInt64(bytes, producerId, at + ENTRY.producerId);
      bytes.writeInt16BE(epoch, at + ENTRY.epoch);
      bytes.writeInt32BE(lastSequence, at + ENTRY.lastSequence);
      writeInt64(bytes, lastOffset, at + ENTRY.lastOffset);
      bytes.writeInt32BE(lastOffset - baseOffset, at + ENTRY.offsetDelta);
      writeInt64(bytes, writtenAt, at + ENTRY.timestamp);
      writeInt64(bytes, transactionStart ?? -1, at + ENTRY.transactionStart);
      at += ENTRY.bytes;
    }
  }
  bytes.writeInt16BE(VERSION, HEAD.version);
  bytes.writeInt32BE(count, HEAD.count);
  bytes.writeUInt32BE(crc32c(bytes.subarray(HEAD.count)), HEAD.crc);
  return bytes;
}

function decodeSnapshot(bytes: Buffer): Map<number, ProducerState> | undefined {
  const whole =
    bytes.length >= HEAD.bytes &&
    bytes.readInt16BE(HEAD.version) === VERSION &&
    bytes.readUInt32BE(HEAD.crc) === crc32c(bytes.subarray(HEAD.count)) &&
    bytes.length === HEAD.bytes + bytes.readInt32BE(HEAD.count) * ENTRY.bytes;
  if (!whole) return undefined;
  const states = new Map<number, ProducerState>();
  for (let at: number = HEAD.bytes; at < bytes.length; at += ENTRY.bytes) {
    const producerId = readInt64(bytes, at + ENTRY.producerId);
    const lastSequence = bytes.readInt32BE(at + ENTRY.lastSequence);
    const lastOffset = readInt64(bytes, at + ENTRY.lastOffset);
    const baseOffset = lastOffset - bytes.readInt32BE(at + ENTRY.offsetDelta);
    const writtenAt = readInt64(bytes, at + ENTRY.timestamp);
    const transactionStart = readInt64(bytes, at + ENTRY.transactionStart);
    const earlier = states.get(producerId)?.batches ?? [];
    states.set(producerId, {
      epoch: bytes.readInt16BE(at + ENTRY.epoch),
      nextSequence: lastSequence < 0 ? undefined : sequenceAfter(lastSequence),
      batches: lastSequence < 0 ? [] : [...earlier, { lastSequence, baseOffset, lastOffset, writtenAt }],
      seenAt: writtenAt,
      transactionStart: transactionStart < 0 ? undefined : transactionStart,
    });
  }
  return states;
}

/** A partition's `.snapshot` files. Each holds its producers as of the offset in its name. */
export class Snapshots {
  readonly #home: LogHome;
  readonly #offsets: Set<number>;

  constructor(home: LogHome, fileNames: readonly string[]) {
    this.#home = home;
    this.#offsets = new Set(baseOffsetsOf(fileNames, SUFFIX));
  }

  /** Undefined if that snapshot is missing or damaged. */
  async load(offset: number): Promise<Producers | undefined> {
    if (offset === 0) return new Producers();
    const bytes = await this.#home.storage.disk.readFile(this.#file(offset));
    const states = bytes && decodeSnapshot(bytes);
    return states && new Producers(states);
  }

  async save(offset: number, { states }: Producers): Promise<void> {
    if (offset === 0) return;
    const { disk, syncing } = this.#home.storage;
    const [file, bytes] = [this.#file(offset), encodeSnapshot(states)];
    this.#offsets.add(offset);
    // Losing an empty one costs only a slower start, which is not worth three fsyncs on every partition.
    await (states.size === 0
      ? writeUnsynced(disk, file, bytes)
      : syncing(() => replaceFile(disk, file, bytes)));
  }

  async keepOnly(...kept: number[]): Promise<void> {
    for (const offset of [...this.#offsets].filter((each) => !kept.includes(each))) {
      await this.#home.storage.disk.remove(this.#file(offset));
      this.#offsets.delete(offset);
    }
  }

  #file(offset: number): string {
    return segmentFile(this.#home.dir, offset, SUFFIX);
  }
}
