export * from './decimal.js';
export * from './envelope.js';
export * from './json.js';
export * from './logical.js';
export * from './record.js';
export * from './schema.js';
export * from './text.js';
export * from './value.js';
