import { statfs } from 'node:fs/promises';
import path from 'node:path';
import { defineApi } from '../../api.js';
import { clientTopics } from '../../client-topics.js';
import { array, boolean, int16, int32, int64, string } from '../../codec/index.js';
import { refusalOf } from '../../refusal.js';
import { byTopic } from '../groups/partitions.js';

export const describeLogDirs = defineApi({
  key: 35,
  name: 'DescribeLogDirs',
  versions: [1, 4],
  flexibleFrom: 2,
  request: { topics: array({ topic: string, partitions: array(int32) }).nullable() },
  response: {
    throttleTimeMs: int32.default(0),
    errorCode: int16.since(3).default(0),
    results: array({
      errorCode: int16.default(0),
      logDir: string,
      topics: array({
        name: string,
        partitions: array({
          partitionIndex: int32,
          partitionSize: int64,
          offsetLag: int64.default(0),
          isFutureKey: boolean.default(false),
        }),
      }),
      totalBytes: int64.since(4).default(-1),
      usableBytes: int64.since(4).default(-1),
    }),
  },
  async handle(request, context) {
    const { broker } = context;
    const logDir = path.resolve(broker.dataDir.path);
    const wanted =
      request.topics && byTopic(request.topics.map(({ topic, partitions }) => [topic, partitions]));
    const topics = clientTopics(broker).flatMap((topic) => {
      const partitions = topic
        .logs()
        .filter(([partition]) => !wanted || wanted.get(topic.name)?.has(partition))
        .map(([partitionIndex, log]) => ({ partitionIndex, partitionSize: log.size }));
      return partitions.length > 0 ? { name: topic.name, partitions } : [];
    });
    try {
      const { blocks, bavail, bsize } = await statfs(logDir);
      return { results: [{ logDir, topics, totalBytes: blocks * bsize, usableBytes: bavail * bsize }] };
    } catch (error) {
      return { results: [{ logDir, topics: [], errorCode: refusalOf(error, context).errorCode }] };
    }
  },
});
