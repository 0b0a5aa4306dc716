/** Kafka's names for what a broker can refuse. */
export type BrokerErrorCode =
  | 'UNKNOWN_TOPIC_OR_PARTITION'
  | 'TOPIC_ALREADY_EXISTS'
  | 'INVALID_TOPIC_EXCEPTION'
  | 'INVALID_PARTITIONS'
  | 'INVALID_CONFIG'
  | 'MESSAGE_TOO_LARGE'
  | 'UNKNOWN_MEMBER_ID'
  | 'ILLEGAL_GENERATION'
  | 'REBALANCE_IN_PROGRESS'
  | 'INCONSISTENT_GROUP_PROTOCOL';

export class BrokerError extends Error {
  override readonly name = 'BrokerError';

  constructor(
    readonly code: BrokerErrorCode,
    message: string = code,
  ) {
    super(message);
  }
}

export function isRefusal(error: unknown, ...codes: BrokerErrorCode[]): boolean {
  return error instanceof BrokerError && codes.includes(error.code);
}
