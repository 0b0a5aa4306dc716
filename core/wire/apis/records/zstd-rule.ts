import { BrokerError } from '../../../broker/errors.js';
import { CODEC_NAMES } from '../../../log/batch/compression.js';
import { AT, ATTRIBUTE, HEADER_BYTES } from '../../../log/batch/header.js';

/** For versions from before zstd, whose clients could make nothing of such a batch. */
export function refuseZstd(batch: Buffer): void {
  if (
    batch.length >= HEADER_BYTES &&
    CODEC_NAMES[batch.readInt16BE(AT.attributes) & ATTRIBUTE.codec] === 'zstd'
  ) {
    throw new BrokerError('UNSUPPORTED_COMPRESSION_TYPE', 'zstd needs Produce 7 and Fetch 10.');
  }
}
