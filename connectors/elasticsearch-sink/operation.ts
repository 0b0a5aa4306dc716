import { Slab } from '../../core/convert/codecs.js';
import type { StoredRecord, TopicPartition, Value } from '../../core/sdk/index.js';
import { pieceOf, type Writer } from './document-writer.js';
import { jsonText } from './json-text.js';

/**
 * What tells a document from others, and so what a conflict means:
 *
 *   key     its id, which later records share; the version, if any, is made from the offset
 *   header  the same, but the version is the user's
 *   offset  an id that only this record has
 *   server  an id that the server makes; ours is not sent
 */
export type Identity = 'key' | 'header' | 'offset' | 'server';

/** Where a document is. */
export interface Place {
  readonly index: string;
  readonly id: string;
  readonly routing: string | undefined;
}

/** One item of a bulk request, with what a dead letter needs of its record. */
export interface Operation extends Place {
  readonly action: 'index' | 'create' | 'update' | 'delete';
  readonly identity: Identity;
  /** Undefined for upserts and their deletes, for data streams, and for ids that only one record ever has. */
  readonly version: number | bigint | undefined;
  readonly payload: Payload;
  /** Set where the stored document has to be read first. */
  readonly reads?: Reads;
  /** Set on the delete of a row that is about to come back under another key. */
  readonly moves?: boolean;
  /** Set where it must replace what is stored, whatever that version is. */
  readonly forced?: boolean;
  readonly origin: TopicPartition;
  readonly stored: StoredRecord;
}

/** The line that follows the action: text with its newline, which is empty for a delete, or else a document. */
export type Payload = string | Uint8Array | { readonly value: Value; readonly write: Writer };

export interface Reads {
  /** The event lacks these columns, and so does `source`. */
  readonly columns: readonly string[];
  readonly source: string;
  /** Where the row was before its key changed. */
  readonly former: Place | undefined;
}

export function nameOf({ index, id }: Place): string {
  return `${index}/${id}`;
}

const OPENINGS = { index: '{"index":{', create: '{"create":{', update: '{"update":{', delete: '{"delete":{' };
const LINE_END = pieceOf('\n');
const [BEFORE_UPSERT, AFTER_UPSERT] = ['{"doc":', ',"doc_as_upsert":true}\n'];

/** `source` ends with its newline. */
export function payloadOf(action: Operation['action'], source: string): string {
  return action === 'update' ? BEFORE_UPSERT + source.slice(0, -1) + AFTER_UPSERT : source;
}

export function upsertWriter(write: Writer): Writer {
  const [before, after] = [pieceOf(BEFORE_UPSERT), pieceOf(AFTER_UPSERT.slice(0, -1))];
  return (out, value) => {
    out.piece(before);
    write(out, value);
    out.piece(after);
  };
}

export function writePayload(out: Slab, payload: Payload): void {
  if (typeof payload === 'string') return out.text(payload);
  if (payload instanceof Uint8Array) out.bytes(payload);
  else payload.write(out, payload.value);
  out.piece(LINE_END);
}

export function payloadText({ payload }: Operation): string {
  if (typeof payload === 'string') return payload;
  const out = new Slab();
  writePayload(out, payload);
  return out.finish().toString();
}

/** The document within a payload. */
export function sourceOf(operation: Operation): string {
  const text = payloadText(operation);
  return operation.action === 'update'
    ? text.slice(BEFORE_UPSERT.length, -AFTER_UPSERT.length)
    : text.slice(0, -1);
}

/** An id that no other record has, of any topic or life. */
export function uniqueId({ origin, stored }: Pick<Operation, 'origin' | 'stored'>): string {
  return `${origin.topic}+${origin.partition}+${stored.offset}+${origin.topicId}`;
}

/** `usualIndex` is named in the request's path, which spares the server reading it for each item. */
export function actionLine(
  { action, identity, index, id, routing, version }: Operation,
  usualIndex: string,
): string {
  let members = identity === 'server' ? '' : `"_id":${jsonText(id)}`;
  if (index !== usualIndex) members += `${members && ','}"_index":${jsonText(index)}`;
  if (routing !== undefined) members += `${members && ','}"routing":${jsonText(routing)}`;
  const end = version === undefined ? '}}\n' : `,"version":${version},"version_type":"external_gte"}}\n`;
  return OPENINGS[action] + members + end;
}

const KEYED_INDEX = pieceOf(`${OPENINGS.index}"_id":`);
const [BEFORE_VERSION, AFTER_VERSION] = [
  pieceOf(',"version":'),
  pieceOf(',"version_type":"external_gte"}}\n'),
];

/** The bytes of `actionLine`, with no text in between for the usual one. */
export function writeActionLine(out: Slab, operation: Operation, usualIndex: string): void {
  const { action, identity, index, id, routing, version } = operation;
  const isUsual =
    action === 'index' && identity !== 'server' && index === usualIndex && routing === undefined;
  if (!isUsual || typeof version !== 'number') return out.text(actionLine(operation, usualIndex));
  out.piece(KEYED_INDEX);
  if (!out.tryQuoted(id)) out.text(jsonText(id));
  out.piece(BEFORE_VERSION);
  out.integer(version);
  out.piece(AFTER_VERSION);
}

export function bulkBody(operations: readonly Operation[], usualIndex: string): Buffer {
  return Buffer.from(operations.map((each) => actionLine(each, usualIndex) + payloadText(each)).join(''));
}
