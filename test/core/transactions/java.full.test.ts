import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { topicConfig } from '../../../core/broker/topic-config.ts';
import { CODEC_NAMES } from '../../../core/log/batch/compression.ts';
import { ATTRIBUTE, splitBatches } from '../../../core/log/batch/header.ts';
import { parseConfig } from '../../../core/sdk/index.ts';
import { WORKER_SPECS } from '../../../worker/runtime/config/check-worker.ts';
import { kafkaClasspath, runJava, runKafkaTool } from '../../servers/kafka.ts';
import { openBroker } from '../../support/broker.ts';
import { openKafkaPort } from '../../support/kafka-port.ts';
import { committedValues, transactionalProducer, clientBatch } from '../../support/producer.ts';

const program = (name) => path.join(import.meta.dirname, name);

describe.skipIf(!kafkaClasspath)("Kafka's Java code", () => {
  it('consumes, transforms and produces exactly once in every codec, and is fenced and timed out', async () => {
    const home = await openKafkaPort({
      'transaction.abort.timed.out.transaction.cleanup.interval.ms': '100',
    });
    home.broker.start();
    const { code, stdout, stderr } = await runJava(program('Transactions.java'), [home.address]);
    expect(code, stderr).toBe(0);
    const expected = CODEC_NAMES.flatMap((codec) => [0, 1, 2, 3, 4, 5].map((at) => `${codec} ${at} true`));
    expect(
      Object.fromEntries(
        stdout
          .trim()
          .split('\n')
          .map((line) => line.split('=')),
      ),
    ).toEqual({
      out: expected.join(),
      zombie: 'ProducerFencedException',
      successor: 'committed',
      slow: 'ProducerFencedException',
      fenced: 'successor,quick',
    });
    expect(await committedValues(home, 'in')).toEqual(expected.map((text) => `${text};`.repeat(5000)));
    const stored = splitBatches(
      await home.broker.topics
        .get('in')
        .log(0)
        .read(0, 2 ** 24),
    );
    expect(new Set(stored.map(({ header }) => header.attributes & ATTRIBUTE.codec)).size).toBe(5);
  });

  it('reads our snapshots, indexes of aborts, markers, codecs and compacted batches', async () => {
    const home = await openBroker();
    const topic = await home.broker.createTopic('t', { config: { 'cleanup.policy': 'compact' } });
    const producer = await transactionalProducer(home, 'a');
    await producer.send('t', 0, { key: 'k', value: 'aborted' });
    await producer.abort();
    for (const codec of CODEC_NAMES) {
      const records = ['superseded', 'kept'].map((value) => ({
        key: codec,
        value: `${value} ${codec};`.repeat(9000),
      }));
      await home.broker.produce(topic, 0, clientBatch(records, { codec }));
    }
    home.clock.now += 8 * 86_400_000;
    await topic.log(0).rollIfOld();
    await home.broker.housekeeping.compact();
    await producer.send('t', 0, { key: 'k', value: 'open' });
    await home.close();

    const dir = path.join(home.dataDir, 't-0');
    const files = fs.readdirSync(dir).filter((name) => /\.(log|snapshot|txnindex)$/.test(name));
    const { stdout, stderr } = await runKafkaTool('dump-log', [
      '--print-data-log',
      '--files',
      files.map((name) => path.join(dir, name)).join(),
    ]);
    const { producerId } = producer.me;
    // The tool remarks on the gaps that compaction leaves, as it does for Kafka's own logs.
    expect(stderr.replace(/^Non-consecutive offsets.*|^ +\d+ is followed by \d+$/gm, '').trim()).toBe('');
    expect(stdout).toContain(`producerId: ${producerId} firstOffset: 0 lastOffset: 1 lastStableOffset: 2`);
    expect(stdout).toMatch(
      new RegExp(
        `producerId: ${producerId} producerEpoch: 0 .*currentTxnFirstOffset: \\S*12\\b.* lastSequence: 1 lastOffset: 12`,
      ),
    );
    expect(stdout).toContain('endTxnMarker: ABORT');
    expect([...stdout.matchAll(/compresscodec: (\w+)/g)].map(([, codec]) => codec)).toEqual(
      expect.arrayContaining(CODEC_NAMES),
    );
    expect([...stdout.matchAll(/payload: (.*)/g)].map(([, value]) => value)).toEqual([
      ...CODEC_NAMES.map((codec) => `kept ${codec};`.repeat(9000)),
      'open',
    ]);
    expect(stdout).not.toContain('isvalid: false');
  });

  it('has no topic or broker key that is not honoured, inert or refused here, and just one of those', async () => {
    const { stdout } = await runJava(program('KafkaKeys.java'), []);
    const [topicKeys, brokerKeys] = stdout
      .trim()
      .split('\n')
      .map((line) => line.split(' '));
    const misjudged = (keys, specs) =>
      keys.filter(
        (key) => specs.filter((spec) => parseConfig(spec, { [key]: '1' }).unknown.length === 0).length !== 1,
      );
    expect(misjudged(topicKeys, [topicConfig])).toEqual([]);
    // The worker hands `producer.*` on only after the broker has taken its own.
    const judging = WORKER_SPECS.map((spec) => ({ ...spec, delegated: [] }));
    expect(misjudged(brokerKeys, judging)).toEqual([]);
  });
});
