import fs from 'node:fs';
import { expect, it } from 'vitest';
import { plan } from '../../../worker/runtime/sizing/plan.ts';
import { headrace } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { startWorker } from '../../support/worker.ts';
import { served } from '../rest/serving.ts';

const MB = 1e6;

it.each([
  [
    { writeRate: 50 * MB, readRate: 100 * MB },
    { partitions: 4, decidedBy: 'writing', sourceTasks: 4, sinkTasks: 2 },
  ],
  [
    { writeRate: 50 * MB, readRate: 30 * MB },
    { partitions: 7, decidedBy: 'reading', sinkTasks: 7 },
  ],
  [
    { writeRate: 50 * MB, consumers: 12 },
    { partitions: 12, decidedBy: 'consumers', sinkTasks: 12 },
  ],
  [
    { writeRate: 50 * MB, headroomPercent: 25 },
    { partitions: 5, warnings: [] },
  ],
  [
    { readRate: 50 * MB, retentionMs: 3_600_000, replicationFactor: 3, brokers: 6 },
    { diskBytes: 2.16e12, diskBytesPerBroker: 3.6e11 },
  ],
  [{ readRate: 0.1 * MB }, { partitions: 2000, warnings: [] }],
  [
    { readRate: 0.1 * MB, replicationFactor: 3, brokers: 2 },
    {
      warnings: [
        expect.stringMatching(/3000 partitions a broker.*at least 3 brokers/),
        expect.stringMatching(/factor of 3/),
      ],
    },
  ],
])('sizes 200 MB/s with %o', (given, expected) => {
  expect(plan({ target: 200 * MB, ...given })).toMatchObject(expected);
});

it('needs no worker, whether rates are given or measured, and leaves nothing behind', async () => {
  const cwd = tempDir();
  const given = await headrace(['plan', '--target', '200MB/s', '--rate', '50'], { cwd });
  expect(given.stdout).toMatch(/Partitions +4, decided by writing\n.*\nDisk +121 TB for 168 hours/);
  const measured = JSON.parse((await headrace(['plan', '--target', '100GB', '--json'], { cwd })).stdout);
  expect(measured.partitions).toBe(Math.ceil(1e11 / Math.min(measured.writeRate, measured.readRate)));
  expect(fs.readdirSync(cwd)).toEqual([]);
  expect(await headrace(['plan', '--target', '200Mbit'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('200MB/s'),
  });
});

it("measures a worker's own log, and removes the topic", async () => {
  const { worker, log } = await startWorker();
  const { call } = await served(worker, log);
  const topics = await worker.cluster.listTopics();
  expect(await call('POST', '/plan', { target: 1 })).toMatchObject({
    status: 200,
    body: { partitions: 1, measured: true },
  });
  expect(await worker.cluster.listTopics()).toEqual(topics);
  expect(await call('POST', '/plan', { target: 1, readRate: 0 })).toMatchObject({ status: 400 });
});
