import fs from 'node:fs';
import path from 'node:path';
import { expect, it, onTestFailed, onTestFinished } from 'vitest';
import { kafkajsOn } from '../../core/wire/interop/kafkajs.ts';
import { kafkaClasspath, sharedKafka } from '../../servers/kafka.ts';
import { runWorker } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

it.skipIf(!kafkaClasspath)(
  'ends transactions on Kafka at each kind of boundary, and resumes there',
  async () => {
    const kafka = await sharedKafka();
    onTestFinished(() => kafka.stop());
    const [cwd, prefix] = [tempDir(), `once-${process.pid}-${Date.now()}`];
    const storage = ['config', 'offset', 'status'].flatMap((store) => [
      [`${store}.storage.topic`, `${prefix}-${store}`],
      [`${store}.storage.replication.factor`, 1],
    ]);
    const settings = {
      ...{ 'bootstrap.servers': kafka.address, 'group.id': prefix, 'exactly.once.source.support': 'enabled' },
      ...{
        'offset.storage.partitions': 2,
        'status.storage.partitions': 1,
        'value.converter': 'StringConverter',
      },
      'plugin.path': path.resolve(import.meta.dirname, '../../support/plugins/transacting-source.js'),
      ...Object.fromEntries(storage),
    };
    fs.writeFileSync(`${cwd}/worker.json`, JSON.stringify(settings));
    const worker = await runWorker(['--worker-config', 'worker.json'], { cwd });
    onTestFailed(() => console.error(worker.output.stderr));

    const cases = {
      poll: { script: 'a b:partial c d:partial', 'offsets.storage.topic': `${prefix}-marks` },
      interval: { script: 'a b c', 'transaction.boundary.interval.ms': 300 },
      connector: { script: 'a b:commit x y:abort c:commit z' },
    };
    async function runTo(next, name, own) {
      const config = {
        'connector.class': 'TransactingSource',
        dir: cwd,
        topic: `${prefix}-${name}`,
        'transaction.boundary': name,
      };
      const response = await fetch(`${worker.url}/connectors/${name}/config`, {
        method: 'PUT',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ ...config, ...own }),
      });
      expect(response.ok, await response.text()).toBe(true);
      await until(`${name} to reach ${next}`, async () => {
        const { offsets } = await worker.get(`/connectors/${name}/offsets`);
        return offsets?.[0]?.offset.next === next;
      });
    }

    await Promise.all(
      Object.entries(cases).map(async ([name, own]) => {
        const next = name === 'connector' ? 5 : 3;
        await runTo(next, name, own);
        await runTo(next + 1, name, {
          ...own,
          script: [...own.script.split(' ').slice(0, next), 'end:commit'].join(' '),
        });
        const { read } = await kafkajsOn(kafka.address).member(`${prefix}-${name}`, `${prefix}-${name}`);
        await until('the last record', () => read.at(-1)?.value === 'end');
        expect(
          read.map(({ value }) => value),
          name,
        ).toEqual(['a', 'b', 'c', 'end']);
      }),
    );
    const marks = await kafkajsOn(kafka.address).member(`${prefix}-marks`, `${prefix}-marks`);
    await until("the source's own topic", () => marks.read.at(-1)?.value === '{"next":4}');
  },
);
