import fs from 'node:fs';
import { expect, it, onTestFailed, onTestFinished } from 'vitest';
import { kafkajsOn } from '../../core/wire/interop/kafkajs.ts';
import { kafkaClasspath, sharedKafka } from '../../servers/kafka.ts';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

it.skipIf(!kafkaClasspath)(
  'ends transactions on Kafka at each kind of boundary, and resumes from a topic of its own',
  async () => {
    const kafka = await sharedKafka();
    onTestFinished(() => kafka.stop());
    const prefix = `once-${process.pid}-${Date.now()}`;
    const storage = ['config', 'offset', 'status'].flatMap((store) => [
      [`${store}.storage.topic`, `${prefix}-${store}`],
      [`${store}.storage.replication.factor`, '1'],
    ]);
    const { source, dir, worker, logs } = await startWorker({
      ...{ 'bootstrap.servers': kafka.address, 'group.id': prefix, 'exactly.once.source.support': 'enabled' },
      ...Object.fromEntries(storage),
      ...{ 'offset.storage.partitions': '2', 'status.storage.partitions': '1' },
    });
    onTestFailed(() => console.error(logs.join('\n')));
    const cases = {
      poll: { script: 'a b:partial c d:partial', 'offsets.storage.topic': `${prefix}-marks` },
      interval: { script: 'a b c', 'transaction.boundary.interval.ms': '300' },
      connector: { script: 'a b:commit x y:abort c:commit z' },
    };
    const put = (name, own) =>
      source(name, {
        ...{ 'connector.class': 'TransactingSource', 'value.converter': 'StringConverter' },
        ...{ topic: `${prefix}-${name}`, 'transaction.boundary': name, ...own },
      });
    const acknowledged = (name, next, file = `${dir}/${name}/acknowledged`) =>
      until(
        `${name} to reach ${next}`,
        () => fs.existsSync(file) && fs.readFileSync(file, 'utf8').endsWith(`${next} `),
      );

    await Promise.all(
      Object.entries(cases).map(async ([name, own]) => {
        const next = name === 'connector' ? 5 : 3;
        await put(name, own);
        await acknowledged(name, next);
        expect((await worker.offsets(name))[0].offset).toEqual({ next });
        await put(name, {
          ...own,
          script: [...own.script.split(' ').slice(0, next), 'end:commit'].join(' '),
        });
        await acknowledged(name, next + 1);
        const { read } = await kafkajsOn(kafka.address).member(`${prefix}-${name}`, `${prefix}-${name}`);
        await until('the last record', () => read.at(-1)?.value === 'end');
        expect(
          read.map(({ value }) => value),
          name,
        ).toEqual(['a', 'b', 'c', 'end']);
      }),
    );
  },
);
