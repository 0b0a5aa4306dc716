import { BrokerError, type BrokerErrorCode, ERROR_CODES } from '../broker/errors.js';
import {
  asError,
  CorruptBatchError,
  DamagedLogError,
  isDiskFull,
  OffsetOutOfRangeError,
  PartitionOfflineError,
} from '../log/errors.js';
import type { Context } from './context.js';

/** A message may quote a client's text, and must still fit in a string field. */
const MAX_MESSAGE_LENGTH = 2000;

export interface Refusal {
  readonly errorCode: number;
  readonly errorMessage: string;
}

function nameOf(error: Error): BrokerErrorCode | undefined {
  if (error instanceof BrokerError) return error.code;
  if (error instanceof OffsetOutOfRangeError) return 'OFFSET_OUT_OF_RANGE';
  if (error instanceof CorruptBatchError) return 'CORRUPT_MESSAGE';
  if (isDiskFull(error) || error instanceof PartitionOfflineError || error instanceof DamagedLogError) {
    return 'KAFKA_STORAGE_ERROR';
  }
  return undefined;
}

/** Kafka's code for anything thrown, ready to spread into a response. What nobody expected is also reported. */
export function refusalOf(thrown: unknown, { broker }: Pick<Context, 'broker'>): Refusal {
  const error = asError(thrown);
  let name = nameOf(error);
  if (!name) {
    broker.report.error(`A request on the Kafka port failed: ${error.stack ?? error.message}`);
    name = 'syscall' in error ? 'KAFKA_STORAGE_ERROR' : 'UNKNOWN_SERVER_ERROR';
  }
  return { errorCode: ERROR_CODES[name], errorMessage: error.message.slice(0, MAX_MESSAGE_LENGTH) };
}
