import type { StoredRecord, TopicPartition } from '../../core/sdk/index.js';

/** One item of a bulk request, with what a dead letter needs of its record. */
export interface Operation {
  readonly action: 'index' | 'update' | 'delete';
  readonly index: string;
  readonly id: string;
  /** Undefined for upserts and their deletes, and for ids that only one record ever has. */
  readonly version: bigint | undefined;
  /** The line that follows the action, with its newline. Empty for a delete. */
  readonly payload: string;
  /** Set where the stored document has to be read first. */
  readonly reads?: Reads;
  /** Set on the delete of a row that is about to come back under another key. */
  readonly moves?: boolean;
  readonly origin: TopicPartition;
  readonly stored: StoredRecord;
}

export interface Reads {
  /** The event lacks these columns, and so does `source`. */
  readonly columns: readonly string[];
  readonly source: string;
  /** The row's id before its key changed. */
  readonly formerId: string | undefined;
}

export function nameOf({ index, id }: Pick<Operation, 'index' | 'id'>): string {
  return `${index}/${id}`;
}

/** `source` ends with its newline. */
export function payloadOf(action: Operation['action'], source: string): string {
  return action === 'update' ? `{"doc":${source.slice(0, -1)},"doc_as_upsert":true}\n` : source;
}

/** An action line with the longest version, less its index and id. */
const ACTION_BYTES = 96;
const NEEDS_NO_ESCAPE = /^[\w+.-]*$/;

/** At least the bytes that the operation adds to a request. */
export function sizeOf({ index, id, payload }: Operation): number {
  const idBytes = NEEDS_NO_ESCAPE.test(id) ? id.length : Buffer.byteLength(JSON.stringify(id));
  return ACTION_BYTES + Buffer.byteLength(index) + idBytes + Buffer.byteLength(payload);
}

/** `usualIndex` is named in the request's path, which spares the server reading it for each item. */
export function bulkBody(operations: readonly Operation[], usualIndex: string): Buffer {
  let body = '';
  for (const { action, index, id, version, payload } of operations) {
    body += `{"${action}":{"_id":${JSON.stringify(id)}`;
    if (index !== usualIndex) body += `,"_index":${JSON.stringify(index)}`;
    if (version !== undefined) body += `,"version":${version},"version_type":"external_gte"`;
    body += `}}\n${payload}`;
  }
  return Buffer.from(body);
}
