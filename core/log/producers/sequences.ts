import { ATTRIBUTE, type BatchHeader } from '../batch/header.js';
import { ProducerError } from '../errors.js';

/** Clients keep at most this many batches in flight, so only these can come again. */
const REMEMBERED_BATCHES = 5;
const SEQUENCES = 2 ** 31;

export interface WrittenBatch {
  readonly lastSequence: number;
  readonly baseOffset: number;
  readonly lastOffset: number;
  readonly writtenAt: number;
}

/** What one partition knows of one producer. */
export interface ProducerState {
  readonly epoch: number;
  /** Undefined where nothing is known of its sequence, so that any will do. */
  readonly nextSequence: number | undefined;
  /** Of this epoch, oldest first. */
  readonly batches: readonly WrittenBatch[];
  /** By the broker's clock: a record's own timestamp may be of any age. */
  readonly seenAt: number;
  readonly transactionStart: number | undefined;
}

export function sequenceAfter(sequence: number, steps = 1): number {
  return (sequence + steps) % SEQUENCES;
}

/** Throws unless the batch is the producer's next, or a repeat; for a repeat, returns the first write. */
export function judgeBatch(state: ProducerState | undefined, header: BatchHeader): WrittenBatch | undefined {
  const { producerId, producerEpoch, baseSequence, count } = header;
  // The broker's own markers and offset commits carry no sequence.
  if (!state || baseSequence < 0) return undefined;
  if (producerEpoch < state.epoch) {
    const message = `Producer ${producerId} has epoch ${state.epoch}, so its epoch ${producerEpoch} is fenced.`;
    throw new ProducerError('INVALID_PRODUCER_EPOCH', message);
  }
  const batches = producerEpoch === state.epoch ? state.batches : [];
  const lastSequence = sequenceAfter(baseSequence, count - 1);
  const expected = producerEpoch === state.epoch ? (state.nextSequence ?? baseSequence) : 0;
  if (baseSequence !== expected && !(baseSequence === 0 && batches.length === 0)) {
    const original = batches.find(
      (batch) => batch.lastSequence === lastSequence && batch.lastOffset - batch.baseOffset === count - 1,
    );
    if (original) return original;
    const message = `Producer ${producerId} sent sequence ${baseSequence}, and ${expected} comes next.`;
    throw new ProducerError('OUT_OF_ORDER_SEQUENCE_NUMBER', message);
  }
  if (state.transactionStart !== undefined && !(header.attributes & ATTRIBUTE.transactional)) {
    const message = `Producer ${producerId} has a transaction open, and sent a batch outside it.`;
    throw new ProducerError('INVALID_TXN_STATE', message);
  }
  return undefined;
}

/** A producer's state once a batch of its own, with its offsets set, is in the log. */
export function afterBatch(
  state: ProducerState | undefined,
  header: BatchHeader,
  now: number,
): ProducerState {
  const { attributes, baseOffset, lastOffset, baseSequence, producerEpoch } = header;
  const epoch = Math.max(producerEpoch, state?.epoch ?? 0);
  const inTransaction =
    (attributes & (ATTRIBUTE.transactional | ATTRIBUTE.control)) === ATTRIBUTE.transactional;
  const transactionStart = inTransaction ? (state?.transactionStart ?? baseOffset) : undefined;
  const batches = state?.epoch === epoch ? state.batches : [];
  if (baseSequence < 0) {
    const nextSequence = state && state.epoch !== epoch ? 0 : state?.nextSequence;
    return { epoch, nextSequence, batches, seenAt: now, transactionStart };
  }
  const lastSequence = sequenceAfter(baseSequence, lastOffset - baseOffset);
  const writtenAt = attributes & ATTRIBUTE.logAppendTime ? header.maxTimestamp : now;
  return {
    epoch,
    nextSequence: sequenceAfter(lastSequence),
    batches: [...batches.slice(1 - REMEMBERED_BATCHES), { lastSequence, baseOffset, lastOffset, writtenAt }],
    seenAt: now,
    transactionStart,
  };
}
