import { ERROR_CODES } from '../../broker/errors.js';
import { FatalError, messageOf, TransientError } from '../../sdk/index.js';
import { RefusedError } from '../cluster.js';

/** With those that only a cluster of several brokers gives. */
const CODES = {
  ...ERROR_CODES,
  BROKER_NOT_AVAILABLE: 8,
  REPLICA_NOT_AVAILABLE: 9,
  NETWORK_EXCEPTION: 13,
  NOT_CONTROLLER: 41,
  REASSIGNMENT_IN_PROGRESS: 60,
  LISTENER_NOT_FOUND: 72,
  OFFSET_NOT_AVAILABLE: 78,
  THROTTLING_QUOTA_EXCEEDED: 89,
  INCONSISTENT_TOPIC_ID: 103,
} as const;

type Code = keyof typeof CODES;

const isCode = (name: string): name is Code => name in CODES;
const NAMES = new Map<number, Code>(
  Object.keys(CODES)
    .filter(isCode)
    .map((name) => [CODES[name], name]),
);

const NO_LEADER = 'it has no leader at the moment';
const NO_COORDINATOR = 'its coordinator is not available, or has too few replicas in sync';
const TOO_FEW = 'fewer replicas are in sync than min.insync.replicas asks for';

/** What passes by itself, in words. */
const PASSING = {
  NETWORK_EXCEPTION: 'the brokers cannot reach each other',
  REQUEST_TIMED_OUT: 'the request timed out within the cluster',
  BROKER_NOT_AVAILABLE: 'the broker is not available',
  LEADER_NOT_AVAILABLE: NO_LEADER,
  NOT_LEADER_OR_FOLLOWER: NO_LEADER,
  REPLICA_NOT_AVAILABLE: NO_LEADER,
  FENCED_LEADER_EPOCH: NO_LEADER,
  UNKNOWN_LEADER_EPOCH: NO_LEADER,
  OFFSET_NOT_AVAILABLE: 'its new leader is catching up',
  LISTENER_NOT_FOUND: "its leader lacks this client's listener",
  KAFKA_STORAGE_ERROR: "its broker's disk has failed",
  UNKNOWN_TOPIC_OR_PARTITION: 'the broker does not know it',
  UNKNOWN_TOPIC_ID: 'the broker does not know it',
  INCONSISTENT_TOPIC_ID: 'the broker does not know it',
  NOT_ENOUGH_REPLICAS: TOO_FEW,
  NOT_ENOUGH_REPLICAS_AFTER_APPEND: TOO_FEW,
  COORDINATOR_LOAD_IN_PROGRESS: NO_COORDINATOR,
  COORDINATOR_NOT_AVAILABLE: NO_COORDINATOR,
  NOT_COORDINATOR: NO_COORDINATOR,
  NOT_CONTROLLER: 'the cluster has no controller at the moment',
  CONCURRENT_TRANSACTIONS: 'the last transaction is still being completed',
  UNSTABLE_OFFSET_COMMIT: 'a transaction holds its offsets',
  OPERATION_NOT_ATTEMPTED: 'another part of the request failed',
  THROTTLING_QUOTA_EXCEEDED: "this client's quota is used up",
} satisfies Partial<Record<Code, string>>;

const NO_ACL = "this login is not allowed to. Grant it with Kafka's kafka-acls.sh";

const WORDS: Partial<Record<Code, string>> = {
  ...PASSING,
  TOPIC_AUTHORIZATION_FAILED: NO_ACL,
  GROUP_AUTHORIZATION_FAILED: NO_ACL,
  CLUSTER_AUTHORIZATION_FAILED: NO_ACL,
  TRANSACTIONAL_ID_AUTHORIZATION_FAILED: NO_ACL,
  INVALID_TOPIC_EXCEPTION: 'that is not a legal topic name',
  MESSAGE_TOO_LARGE: "a batch is larger than the topic's max.message.bytes",
  INCONSISTENT_GROUP_PROTOCOL: 'its members are of another kind. Stop them, or choose another group.id',
  INVALID_SESSION_TIMEOUT:
    "session.timeout.ms is not between the brokers' group.min.session.timeout.ms and group.max.session.timeout.ms",
  INVALID_TRANSACTION_TIMEOUT: "transaction.timeout.ms is above the brokers' transaction.max.timeout.ms",
};

/** A broker's refusal, or the lack of an answer. */
export class KafkaError extends Error {
  override readonly name = 'KafkaError';

  constructor(
    readonly code: Code,
    message: string,
  ) {
    super(message);
  }
}

export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage?: string | null;
}

/** `doing` completes "Kafka cannot ...". */
export function errorOf({ errorCode, errorMessage }: Outcome, doing: string): KafkaError | undefined {
  if (errorCode === CODES.NONE) return undefined;
  const code = NAMES.get(errorCode) ?? 'UNKNOWN_SERVER_ERROR';
  const why = WORDS[code] ?? errorMessage?.replace(/\.$/, '') ?? 'it refuses';
  return new KafkaError(code, `Kafka cannot ${doing}: ${why} (${NAMES.get(errorCode) ?? errorCode}).`);
}

export function check(outcome: Outcome, doing: string): void {
  const error = errorOf(outcome, doing);
  if (error) throw error;
}

export function failure(code: Code, doing: string): KafkaError {
  return errorOf({ errorCode: CODES[code] }, doing) ?? new KafkaError(code, doing);
}

export function isKafkaError<C extends Code>(
  error: unknown,
  ...codes: C[]
): error is KafkaError & { code: C } {
  return error instanceof KafkaError && codes.some((code) => code === error.code);
}

export function isPassing(error: unknown): error is KafkaError & { code: keyof typeof PASSING } {
  return error instanceof KafkaError && error.code in PASSING;
}

export function noSuchTopic(name: string): RefusedError {
  return new RefusedError('not-found', `There is no topic "${name}".`);
}

/** For a task. A producer that the brokers have forgotten starts afresh from its stored positions. */
export function asTaskError(error: unknown): unknown {
  const isForgotten = isKafkaError(
    error,
    'UNKNOWN_PRODUCER_ID',
    'INVALID_PRODUCER_ID_MAPPING',
    'OUT_OF_ORDER_SEQUENCE_NUMBER',
    'INVALID_TXN_STATE',
    'UNKNOWN_SERVER_ERROR',
  );
  if (isForgotten || isPassing(error) || (error instanceof RefusedError && error.kind !== 'invalid'))
    return new TransientError(messageOf(error));
  return error instanceof KafkaError || error instanceof RefusedError ? new FatalError(error.message) : error;
}

/** For a caller on the main thread. */
export function asRefusal(error: unknown): unknown {
  if (isKafkaError(error, 'TOPIC_ALREADY_EXISTS', 'UNKNOWN_MEMBER_ID', 'GROUP_SUBSCRIBED_TO_TOPIC'))
    return new RefusedError('conflict', error.message);
  const known = asTaskError(error);
  if (error instanceof RefusedError || !(known instanceof TransientError || known instanceof FatalError))
    return error;
  return new RefusedError(known instanceof TransientError ? 'unavailable' : 'invalid', known.message);
}
