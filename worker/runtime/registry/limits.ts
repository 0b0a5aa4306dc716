/** A schema and its references as stored, so that the record fits Kafka's default message size. */
export const MAX_SCHEMA_BYTES = 1_000_000;
export const MAX_REQUEST_BYTES = 2 * 2 ** 20;
/** Requests that wait for their turn. */
export const MAX_WAITING_BYTES = 32 * 2 ** 20;

/** Everything the registry holds, all of which is in memory. */
export const MAX_STORED_BYTES = 64 * 2 ** 20;
/** Ids ever given, since a spent id is remembered. */
export const MAX_IDS = 100_000;
export const MAX_SUBJECTS = 20_000;
export const MAX_VERSIONS = 10_000;
export const MAX_SUBJECT_LENGTH = 1_000;
/** Schemas that one schema reaches through references, directly or not. */
export const MAX_REFERENCES = 1_000;
export const MAX_REFERENCE_DEPTH = 100;

/** Ids and versions are Java ints. */
export const MAX_INT = 2 ** 31 - 1;
