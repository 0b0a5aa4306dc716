import { FatalError, type PositionMap, type SourcePosition } from '../../core/sdk/index.js';
import type { Lsn } from './lsn.js';

export interface ServerIdentity {
  readonly systemId: string;
  readonly timeline: number;
}

/** The part of a transaction that has been delivered. */
export interface PartialTransaction {
  readonly commitLsn: Lsn;
  /** How many of its changes. The rows of a COPY share an LSN, so that alone cannot say. */
  readonly index: number;
}

export interface StreamPosition {
  /** Every transaction that commits before this has been delivered. The stream resumes here, and the slot may advance to it. */
  readonly resumeAt: Lsn;
  /** Of the last change or commit that was delivered. */
  readonly lsn: Lsn;
  readonly partial?: PartialTransaction;
  readonly txId?: number;
  readonly timeUs?: number;
  /** Undefined in an offset that Debezium wrote. */
  readonly server?: ServerIdentity;
}

const NUMBERS = ['lsn', 'lsn_proc', 'lsn_commit', 'txId', 'ts_usec', 'tx_commit_lsn', 'tx_index', 'timeline'];

/**
 * Debezium can resume from it too. Given `lsn_proc`, it skips everything up to a change at that LSN, and between
 * transactions a change that is still to come may lie there.
 */
export function toOffset({ resumeAt, lsn, partial, txId, timeUs, server }: StreamPosition): PositionMap {
  return {
    lsn,
    ...(partial && { lsn_proc: lsn }),
    lsn_commit: resumeAt,
    ...(txId !== undefined && { txId }),
    ...(timeUs !== undefined && { ts_usec: timeUs }),
    ...(partial && { tx_commit_lsn: partial.commitLsn, tx_index: partial.index }),
    ...(server && { system_id: server.systemId, timeline: server.timeline }),
  };
}

/**
 * Debezium's offsets are read too. Any LSN in one is safe to resume at, since transactions arrive in the order of
 * their commits; one that it had begun is delivered again whole.
 */
export function fromOffset(offset: PositionMap): StreamPosition {
  const problem = offsetProblem(offset);
  if (problem) throw new FatalError(`The stored position cannot be resumed from: ${problem}`);
  const number = (field: string): number | undefined =>
    typeof offset[field] === 'number' ? offset[field] : undefined;
  const resumeAt = number('lsn_commit') ?? number('lsn_proc') ?? number('lsn') ?? 0;
  const [commitLsn, index, timeline] = [number('tx_commit_lsn'), number('tx_index'), number('timeline')];
  const { system_id: systemId } = offset;
  return {
    resumeAt,
    lsn: number('lsn') ?? resumeAt,
    partial: commitLsn === undefined || index === undefined ? undefined : { commitLsn, index },
    txId: number('txId'),
    timeUs: number('ts_usec'),
    server: typeof systemId === 'string' && timeline !== undefined ? { systemId, timeline } : undefined,
  };
}

/** Debezium notes that a first snapshot was under way, but not how far it had come. */
export function isInDebeziumSnapshot(offset: PositionMap): boolean {
  const isRunning = ['true', 'initial'].includes(String(offset.snapshot).toLowerCase());
  return isRunning && offset.snapshot_completed !== true && offset.last_snapshot_record !== true;
}

function offsetProblem(offset: PositionMap): string | undefined {
  const wrong = NUMBERS.find((field) => {
    const value = offset[field] ?? 0;
    return typeof value !== 'number' || !Number.isSafeInteger(value) || value < 0;
  });
  if (wrong)
    return `"${wrong}" must be a whole number from 0 to 2^53. For an LSN such as 0/16B3748: SELECT '0/16B3748'::pg_lsn - '0/0';`;
  if (typeof (offset.system_id ?? '') !== 'string') return '"system_id" must be a string.';
  if ((offset.lsn_commit ?? offset.lsn_proc ?? offset.lsn ?? null) === null)
    return 'it has none of "lsn_commit", "lsn_proc" and "lsn".';
  return undefined;
}

export function positionProblem(server: string, { partition, offset }: SourcePosition): string | undefined {
  if (offset === null) return undefined;
  if (partition.server !== server)
    return `its partition must be {"server": "${server}"}, as topic.prefix says.`;
  if (Object.keys(partition).length === 1) return offsetProblem(offset);
  if ('snapshot_table' in partition || partition.scope === 'publication') return undefined;
  return 'its partition must have no field but "server".';
}
