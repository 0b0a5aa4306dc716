import { BrokerError } from '../../../broker/errors.js';
import { type Context, defineApi } from '../../api.js';
import { clientTopic } from '../../client-topics.js';
import {
  array,
  type Decoded,
  type Encodable,
  int16,
  int32,
  int64,
  records,
  string,
} from '../../codec/index.js';
import { ProtocolError } from '../../codec/reader.js';
import { throttle } from '../../quotas/throttle.js';
import { refusalOf } from '../../refusal.js';
import { refuseZstd } from './zstd-rule.js';

const ACKS = { none: 0, written: 1, all: -1 };
const NOTHING = Buffer.alloc(0);
/** Checking batches can mean inflating them. A request that has taken this long lets other clients run. */
const TURN_MS = 5;

const partitionData = { index: int32, records: records.nullable() };

const request = {
  transactionalId: string.since(3).nullable(),
  acks: int16,
  timeoutMs: int32,
  topicData: array({ name: string, partitionData: array(partitionData) }),
};

const partitionResponse = {
  index: int32,
  errorCode: int16.default(0),
  baseOffset: int64.default(-1),
  logAppendTimeMs: int64.since(2).default(-1),
  logStartOffset: int64.since(5).default(-1),
  recordErrors: array({ batchIndex: int32, batchIndexErrorMessage: string.nullable() }).since(8).default([]),
  errorMessage: string.since(8).nullable(),
};

type PartitionResponse = Encodable<typeof partitionResponse>;

export const produce = defineApi({
  key: 0,
  name: 'Produce',
  // Versions below 3 get only an error, but older librdkafka does not compress unless they are advertised.
  versions: [0, 9],
  flexibleFrom: 9,
  pipelined: true,
  request,
  response: {
    responses: array({ name: string, partitionResponses: array(partitionResponse) }),
    throttleTimeMs: int32.since(1),
  },
  async handle(request, context) {
    let size = 0;
    for (const { partitionData } of request.topicData) {
      for (const { records } of partitionData) size += records?.length ?? 0;
    }
    const throttleTimeMs = throttle('producer_byte_rate', size, context);

    // Every batch joins its log's queue before the connection's next request starts. That is what keeps order.
    const started = [];
    let turnEnds = performance.now() + TURN_MS;
    for (const { name, partitionData } of request.topicData) {
      const appends = [];
      for (const data of partitionData) {
        appends.push(append(request, name, data, context));
        if (performance.now() < turnEnds) continue;
        await context.channel.giveWay();
        turnEnds = performance.now() + TURN_MS;
      }
      started.push({ name, appends });
    }
    const responses = [];
    for (const { name, appends } of started)
      responses.push({ name, partitionResponses: await Promise.all(appends) });
    if (request.acks !== ACKS.none) return { responses, throttleTimeMs };

    // A closed connection is the only way to tell such a producer, and makes it fetch metadata again.
    const refused = responses
      .flatMap(({ partitionResponses }) => partitionResponses)
      .find(({ errorCode }) => errorCode);
    if (refused) throw new ProtocolError(`records sent with acks=0 were refused (${refused.errorMessage})`);
    return null;
  },
});

async function append(
  { acks, transactionalId }: Decoded<typeof request>,
  name: string,
  { index, records }: Decoded<typeof partitionData>,
  context: Context,
): Promise<PartitionResponse> {
  const { broker, version } = context;
  const batch = records ?? NOTHING;
  try {
    if (version < 3) throw new BrokerError('UNSUPPORTED_VERSION');
    if (acks < ACKS.all || acks > ACKS.written) throw new BrokerError('INVALID_REQUIRED_ACKS');
    if (version < 7) refuseZstd(batch);
    const topic = clientTopic(broker, name, 'write');
    const log = topic.log(index);
    const { baseOffset, endOffset, logAppendTime } = await broker.produce(topic, index, batch, {
      transactionalId,
      acks,
    });
    if (acks === ACKS.all) await log.durable(endOffset);
    return { index, baseOffset, logAppendTimeMs: logAppendTime, logStartOffset: log.startOffset };
  } catch (error) {
    return { index, ...refusalOf(error, context) };
  }
}
