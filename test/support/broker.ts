import { onTestFinished } from 'vitest';
import { EmbeddedCluster } from '../../core/cluster/embedded/embedded-cluster.ts';
import { compactorOn } from '../../core/log/compaction/compact.ts';
import { faultyDisk } from './faulty-disk.ts';
import { batchOf, recordingReporter, START } from './log.ts';
import { tempDir } from './temp-dir.ts';

/** A broker on a disk and a clock that the test controls. Its background work runs only when the test calls it. */
export async function openBroker(config = {}, dataDir = tempDir(), disk = faultyDisk()) {
  const clock = { now: START };
  const report = recordingReporter();
  const settings = { 'log.disk.reserve.bytes': '0', ...config };
  const cluster = await EmbeddedCluster.open({
    dataDir,
    config: settings,
    report,
    disk,
    now: () => clock.now,
    compactor: compactorOn(disk),
  });
  let closing;
  const close = () => (closing ??= cluster.close());
  onTestFinished(close);
  const { broker } = cluster;
  return {
    cluster,
    broker,
    dataDir,
    disk,
    clock,
    close,
    messages: report.messages,
    async produce(name, partition, ...records) {
      const topic = broker.topics.get(name);
      await topic
        .log(partition)
        .durable((await broker.append(topic, partition, batchOf(...records))).endOffset);
    },
  };
}
