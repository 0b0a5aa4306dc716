export type { Decoded, Encodable, Schema } from './field.js';
export * from './types.js';
