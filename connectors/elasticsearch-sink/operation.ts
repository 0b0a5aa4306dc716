import type { StoredRecord, TopicPartition } from '../../core/sdk/index.js';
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
  readonly version: bigint | undefined;
  /** The line that follows the action, with its newline. Empty for a delete. */
  readonly payload: string;
  /** Set where the stored document has to be read first. */
  readonly reads?: Reads;
  /** Set on the delete of a row that is about to come back under another key. */
  readonly moves?: boolean;
  /** Set where it must replace what is stored, whatever that version is. */
  readonly forced?: boolean;
  readonly origin: TopicPartition;
  readonly stored: StoredRecord;
}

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
const [BEFORE_UPSERT, AFTER_UPSERT] = ['{"doc":', ',"doc_as_upsert":true}\n'];

/** `source` ends with its newline. */
export function payloadOf(action: Operation['action'], source: string): string {
  return action === 'update' ? BEFORE_UPSERT + source.slice(0, -1) + AFTER_UPSERT : source;
}

/** The document within a payload. */
export function sourceOf({ action, payload }: Operation): string {
  return action === 'update'
    ? payload.slice(BEFORE_UPSERT.length, -AFTER_UPSERT.length)
    : payload.slice(0, -1);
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

export function bulkBody(operations: readonly Operation[], usualIndex: string): Buffer {
  return Buffer.from(operations.map((each) => actionLine(each, usualIndex) + each.payload).join(''));
}
