import { Cursor } from '../../sql/mysql/cursor.js';
import { uuidText } from '../types/addresses.js';

export interface Gtid {
  /** In MySQL a server's UUID and any tag, as `uuid:tag`. In MariaDB `domain-server`. */
  readonly source: string;
  readonly number: number;
  readonly text: string;
}

/** The transactions that have been read. */
export interface GtidSet {
  add(gtid: Gtid): void;
  /** Whether `other` has every transaction of this set whose source counts. */
  isWithin(other: GtidSet, counts: (source: string) => boolean): boolean;
  toString(): string;
}

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** Undefined for text that is not a set of that dialect. */
export function parseGtids(text: string, isMariadb: boolean): GtidSet | undefined {
  const parts = text.toLowerCase().replace(/\s/g, '').split(',').filter(Boolean);
  return isMariadb ? MariadbGtids.parse(parts) : MysqlGtids.parse(parts);
}

type Interval = [first: number, last: number];

export class MysqlGtids implements GtidSet {
  /** Each list is in order, and its intervals do not touch. */
  readonly #intervals = new Map<string, Interval[]>();

  static parse(parts: readonly string[]): MysqlGtids | undefined {
    const set = new MysqlGtids();
    for (const part of parts) {
      const [uuid = '', ...rest] = part.split(':');
      if (!UUID.test(uuid)) return undefined;
      let source = uuid;
      for (const piece of rest) {
        const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(piece) ?? [];
        if (first) set.#cover(source, Number(first), Number(last));
        else if (/^[a-z_]\w{0,31}$/.test(piece)) source = `${uuid}:${piece}`;
        else return undefined;
      }
    }
    return set;
  }

  /** Reads what `encode` writes, which is also the body of the event that starts a file. */
  static decode(bytes: Buffer): MysqlGtids {
    const set = new MysqlGtids();
    const hasTags = bytes[7] === 1;
    const cursor = new Cursor(bytes, 8);
    for (let sources = bytes.readUInt32LE(hasTags ? 1 : 0); sources > 0; sources--) {
      const uuid = uuidText(cursor.slice(16));
      const tag = hasTags ? cursor.text(cursor.byte() >> 1) : '';
      const next = (): number => Number(cursor.integer(8, true));
      for (let count = next(); count > 0; count--)
        set.#cover(tag ? `${uuid}:${tag}` : uuid, next(), next() - 1);
    }
    return set;
  }

  add({ source, number }: Gtid): void {
    const latest = this.#intervals.get(source)?.at(-1);
    if (latest?.[1] === number - 1) latest[1] = number;
    else this.#cover(source, number, number);
  }

  /** Adds the transactions of `other` whose source is chosen. */
  addAll(other: MysqlGtids, chosen: (source: string) => boolean): void {
    for (const [source, intervals] of other.#intervals)
      if (chosen(source)) for (const interval of intervals) this.#cover(source, ...interval);
  }

  isWithin(other: GtidSet, counts: (source: string) => boolean): boolean {
    if (!(other instanceof MysqlGtids)) return false;
    const has = (source: string, [first, last]: Interval): boolean =>
      other.#intervals.get(source)?.some(([from, to]) => from <= first && last <= to) ?? false;
    return [...this.#intervals].every(
      ([source, intervals]) => !counts(source) || intervals.every((interval) => has(source, interval)),
    );
  }

  toString(): string {
    const text = ([first, last]: Interval): string => (first === last ? `:${first}` : `:${first}-${last}`);
    return [...this.#intervals]
      .map(([source, intervals]) => source + intervals.map(text).join(''))
      .sort()
      .join();
  }

  /** For the request to read the binlog. Only a server that has tags understands the form with them. */
  encode(): Buffer {
    const hasTags = [...this.#intervals.keys()].some((source) => source.includes(':'));
    const word = (value: number | bigint): Buffer => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt(value));
      return bytes;
    };
    const count = BigInt(this.#intervals.size);
    const parts = [word(hasTags ? (1n << 56n) | (count << 8n) | 1n : count)];
    for (const [source, intervals] of this.#intervals) {
      const [uuid = '', tag = ''] = source.split(':');
      parts.push(Buffer.from(uuid.replaceAll('-', ''), 'hex'));
      if (hasTags) parts.push(Buffer.of(tag.length << 1), Buffer.from(tag));
      parts.push(
        word(intervals.length),
        ...intervals.flatMap(([first, last]) => [word(first), word(last + 1)]),
      );
    }
    return Buffer.concat(parts);
  }

  #cover(source: string, first: number, last: number): void {
    const merged: Interval[] = [];
    const all: Interval[] = [...(this.#intervals.get(source) ?? []), [first, last]];
    for (const interval of all.sort((a, b) => a[0] - b[0])) {
      const previous = merged.at(-1);
      if (previous && interval[0] <= previous[1] + 1) previous[1] = Math.max(previous[1], interval[1]);
      else merged.push(interval);
    }
    this.#intervals.set(source, merged);
  }
}

/** MariaDB's position is the latest transaction of each domain. */
class MariadbGtids implements GtidSet {
  readonly #latest = new Map<number, Gtid>();

  static parse(parts: readonly string[]): MariadbGtids | undefined {
    const set = new MariadbGtids();
    for (const text of parts) {
      const [, source, number] = /^(\d+-\d+)-(\d+)$/.exec(text) ?? [];
      if (!source) return undefined;
      set.add({ source, number: Number(number), text });
    }
    return set;
  }

  add(gtid: Gtid): void {
    this.#latest.set(parseInt(gtid.source), gtid);
  }

  isWithin(other: GtidSet, counts: (source: string) => boolean): boolean {
    if (!(other instanceof MariadbGtids)) return false;
    return [...this.#latest].every(
      ([domain, { source, number }]) =>
        !counts(source) || number <= (other.#latest.get(domain)?.number ?? -1),
    );
  }

  toString(): string {
    return [...this.#latest.values()].map(({ text }) => text).join();
  }
}
