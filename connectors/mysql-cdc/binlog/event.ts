export interface Place {
  readonly file: string;
  readonly pos: number;
}

/** Where the first event of a file is. */
export const FIRST_POS = 4;

/** Orders places of one server. A file's number may outgrow its six digits. */
export function isBefore(one: Place, other: Place): boolean {
  if (one.file === other.file) return one.pos < other.pos;
  return fileNumber(one) < fileNumber(other);
}

function fileNumber({ file }: Place): number {
  return Number(file.slice(file.lastIndexOf('.') + 1));
}

/** As a place, it is where the event ends. */
export interface BinlogEvent extends Place {
  readonly type: number;
  readonly start: number;
  readonly seconds: number;
  readonly serverId: number;
  /** Without the header and the checksum. */
  readonly body: Buffer;
}

export const HEADER_BYTES = 19;

export const EVENT = {
  query: 2,
  rotate: 4,
  format: 15,
  xid: 16,
  loadQuery: 18,
  tableMap: 19,
  incident: 26,
  heartbeat: 27,
  rowsQuery: 29,
  gtid: 33,
  anonymousGtid: 34,
  previousGtids: 35,
  xaPrepare: 38,
  payload: 40,
  taggedGtid: 42,
  annotateRows: 160,
  mariadbGtid: 162,
  compressedQuery: 165,
} as const;

export interface RowsKind {
  readonly change: 'insert' | 'update' | 'delete' | 'partial update';
  readonly hasExtraData: boolean;
  readonly isCompressed: boolean;
}

function rowsKinds(first: number, hasExtraData: boolean, isCompressed: boolean): [number, RowsKind][] {
  return (['insert', 'update', 'delete'] as const).map((change, at) => [
    first + at,
    { change, hasExtraData, isCompressed },
  ]);
}

export const ROWS_KINDS: ReadonlyMap<number, RowsKind> = new Map([
  ...rowsKinds(23, false, false),
  ...rowsKinds(30, true, false),
  ...rowsKinds(166, false, true),
  ...rowsKinds(169, true, true),
  [39, { change: 'partial update', hasExtraData: true, isCompressed: false }],
]);

/** Events that change no row: a server's stop, the context of a statement, and the bookkeeping of replication. */
const INERT = [3, 5, 9, 11, 13, 14, 17, 28, 36, 37, 161, 163, 164];

export const KNOWN_TYPES: ReadonlySet<number> = new Set([
  ...Object.values(EVENT),
  ...ROWS_KINDS.keys(),
  ...INERT,
]);
