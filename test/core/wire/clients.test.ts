import { describe, expect, it, onTestFinished } from 'vitest';
import { codecOf } from '../../../core/log/batch/compression.ts';
import { splitBatches } from '../../../core/log/batch/header.ts';
import { openKafkaPort, spawnKafkaPort } from '../../support/kafka-port.ts';
import { START } from '../../support/log.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { kafkajs, kcat, noKcat } from './requests.ts';

describe.skipIf(noKcat)('real clients', () => {
  const lines = Array.from({ length: 3000 }, (_, n) => `line ${n}\n`).join('');

  it.each([
    ['none', 0],
    ['gzip', 1],
    ['snappy', -1],
    ['lz4', 1],
    ['zstd', -1],
  ])('kcat compresses with %s under acks=%i, and reads from the middle of a batch', async (codec, acks) => {
    const { address, broker } = await openKafkaPort();
    await kcat(address, `-P -t made -X compression.codec=${codec} -X acks=${acks} -X linger.ms=100`, lines);
    expect((await kcat(address, '-C -t made -o 7 -c 2993')).stdout).toBe(
      lines.slice(lines.indexOf('line 7')),
    );
    const stored = splitBatches(
      await broker.topics
        .get('made')
        .log(0)
        .read(0, 2 ** 20),
    );
    expect(stored.map(({ header }) => codecOf(header.attributes))).toContain(codec);
  });

  it('kcat reads the keys, headers, nulls and times that kafkajs wrote, and both look up a time', async () => {
    const { address } = await openKafkaPort();
    const messages = [
      { key: 'k', value: 'é', headers: { h: 'v' }, timestamp: String(START) },
      { key: null, value: null, timestamp: String(START + 5) },
    ];
    await (await kafkajs('producer', address)).send({ topic: 'mixed', messages });
    expect((await kcat(address, '-C -t mixed -c 2 -Z -f %k|%s|%h|%T;')).stdout).toBe(
      `k|é|h=v|${START};NULL|NULL||${START + 5};`,
    );
    expect((await kcat(address, `-Q -t mixed:0:${START + 1}`)).stdout).toContain('offset 1');
    expect(await (await kafkajs('admin', address)).fetchTopicOffsetsByTimestamp('mixed', START + 1)).toEqual([
      { partition: 0, offset: '1' },
    ]);
  });

  it('serves 2,000 partitions within 1,024 file descriptors, before and after kill -9', async () => {
    const options = { dataDir: tempDir(), maxOpenFiles: 1024, config: { 'num.partitions': '2000' } };
    const first = await spawnKafkaPort(options);
    onTestFinished(first.kill);
    const messages = Array.from({ length: 2000 }, (_, partition) => ({
      partition,
      value: String(partition),
    }));
    const producer = await kafkajs('producer', first.address, { requestTimeout: 100_000 });
    await producer.send({ topic: 'wide', messages });
    await first.kill();
    const second = await spawnKafkaPort(options);
    onTestFinished(second.kill);
    const { stdout } = await kcat(second.address, '-C -t wide -c 2000 -q -f %p=%s\\n');
    expect(stdout.trim().split('\n').sort()).toEqual(messages.map(({ value }) => `${value}=${value}`).sort());
    expect(first.output() + second.output()).not.toMatch(/EMFILE/);
  });
});
