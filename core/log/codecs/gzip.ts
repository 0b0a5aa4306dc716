import { gunzipSync, gzipSync } from 'node:zlib';
import { hasCode, InflatedTooLargeError } from '../errors.js';
import type { Codec } from './codec.js';

export const gzip: Codec = {
  compress: (plain) => gzipSync(plain),
  inflate(packed, maxBytes) {
    try {
      return gunzipSync(packed, { maxOutputLength: maxBytes });
    } catch (error) {
      throw hasCode(error, 'ERR_BUFFER_TOO_LARGE') ? new InflatedTooLargeError(maxBytes) : error;
    }
  },
};
