import { expect, it, onTestFinished } from 'vitest';
import { EmbeddedCluster } from '../../../core/cluster/embedded/embedded-cluster.ts';
import { tempDir } from '../../support/temp-dir.ts';

async function open(dataDir) {
  const cluster = await EmbeddedCluster.open({
    dataDir,
    config: {},
    report: { info() {}, warn() {}, error() {} },
  });
  let closing;
  const close = () => (closing ??= cluster.close());
  onTestFinished(close);
  const write = (text) =>
    cluster.write([{ topic: 't', timestamp: Date.now(), key: null, value: Buffer.from(text), headers: [] }]);
  return { cluster, close, write };
}

it('gives the next record the offset that was skipped to, past 2^32 too, and keeps that across a restart', async () => {
  const [dir, far] = [tempDir(), 2 ** 33 + 5];
  const first = await open(dir);
  await first.cluster.createTopic('t', {});
  await first.cluster.skipTo('t', 0, 100);
  await first.write('a');
  await first.cluster.skipTo('t', 0, far);
  await expect(first.cluster.skipTo('t', 0, far - 1)).rejects.toThrow(/is past offset/);
  await expect(first.cluster.skipTo('t', 0, 2 ** 50)).rejects.toThrow(/at most/);
  await first.close();

  const { cluster, write } = await open(dir);
  await write('b');
  expect((await cluster.describeTopic('t')).partitions).toMatchObject([
    { startOffset: 100, endOffset: far + 1 },
  ]);
  const found = [];
  for (let offset = 100; offset <= far;) {
    const { records, nextOffset } = await cluster.read('t', 0, offset);
    found.push(...records.map((record) => [record.offset, `${record.value}`]));
    offset = nextOffset;
  }
  expect(found).toEqual([
    [100, 'a'],
    [far, 'b'],
  ]);
});
