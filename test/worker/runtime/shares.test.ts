import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { workerGroup } from '../../support/group.ts';
import { until } from '../../support/until.ts';

it('restarts a task with the share that it had, though a secret that was spelt in it has changed', async () => {
  const g = workerGroup(undefined, {
    ...{ 'group.id': undefined, 'config.providers': 'file' },
    ...Object.fromEntries(['config', 'offset', 'status'].map((each) => [`${each}.storage.topic`, undefined])),
  });
  fs.writeFileSync(`${g.dir}/secrets`, 'label=1');
  const worker = await g.start();
  onTestFinished(() => worker.kill('SIGTERM'));
  await worker.call('PUT', '/connectors/count/config', {
    ...{ 'connector.class': 'CountingSource', dir: g.dir, topic: 'numbers', streams: 2, 'pause.ms': 20 },
    label: `\${file:${g.dir}/secrets:label}`,
  });
  await worker.running('count', 1);
  fs.writeFileSync(`${g.dir}/secrets`, 'label=9');
  expect((await worker.call('POST', '/connectors/count/tasks/0/restart')).status).toBe(204);
  await until('records', async () => (await worker.tasks('count'))[0].records > 0);
  await worker.call('PUT', '/connectors/count/stop');
  const { offsets } = await worker.get('/connectors/count/offsets');
  expect(offsets.map(({ partition }) => partition.stream).sort()).toEqual([0, 1]);
});
