import fs from 'node:fs';
import { expect, it } from 'vitest';
import { openUntouched } from '../../../../core/cluster/embedded/open-untouched.ts';
import { openBroker } from '../../../support/broker.ts';
import { headrace } from '../../../support/headrace.ts';
import { transactionalProducer } from '../../../support/producer.ts';
import { tempDir } from '../../../support/temp-dir.ts';
import { startWorker } from '../../../support/worker.ts';
import { filesUnder } from './files.ts';

const report = { info() {}, warn() {}, error() {} };
/** Every refusal here comes before the cluster is contacted. */
const migrate = (dataDir, ...flags) =>
  headrace(['migrate', '--to', '127.0.0.1:1', '--data-dir', dataDir, ...flags]);

it('reads past a torn tail, a lost index and an open transaction, and changes no file', async () => {
  const dataDir = tempDir();
  const home = await openBroker({}, dataDir);
  await home.broker.createTopic('t', {});
  const [open, committed] = [
    await transactionalProducer(home, 'open'),
    await transactionalProducer(home, 'committed'),
  ];
  await open.send('t', 0, 'never');
  await committed.send('t', 0, 'a', 'b');
  await committed.commit();
  const killed = tempDir();
  fs.cpSync(dataDir, killed, { recursive: true, filter: (file) => !/\.(lock-.*|index)$/.test(file) });
  fs.appendFileSync(`${killed}/t-0/${'0'.repeat(20)}.log`, Buffer.alloc(100, 7));
  const before = filesUnder(killed);

  const cluster = await openUntouched({ dataDir: killed, config: {}, report });
  const { records } = await cluster.read('t', 0, 0);
  const { partitions } = await cluster.describeTopic('t');
  await cluster.close();
  expect(records.map(({ offset, value }) => `${offset} ${value}`)).toEqual(['1 a', '2 b']);
  expect(partitions).toMatchObject([{ stableOffset: 5, endOffset: 5 }]);
  expect(filesUnder(killed)).toEqual(before);
});

it('refuses a folder that is no data directory, and does not make one', async () => {
  const missing = `${tempDir()}/typo`;
  expect(await migrate(missing)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not a Headrace data directory'),
  });
  expect(fs.existsSync(missing)).toBe(false);
});

it("refuses a running worker's directory, and sinks whose backlog would not survive the move", async () => {
  const { dir, produce, stop, worker } = await startWorker();
  await produce('expired', { value: Buffer.from('1'), timestamp: 1 });
  for (const topic of ['expired', 'fresh'])
    await worker.put(
      topic,
      { name: topic, 'connector.class': 'FileStreamSink', topics: topic, file: `${dir}/out` },
      'PAUSED',
    );
  await produce('fresh', 'a');
  expect(await migrate(`${dir}/data`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is in use by process'),
  });
  await stop();
  expect(await migrate(`${dir}/data`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^expired has yet to read records of expired-0 that are past its retention.*\nNothing was copied\.\n$/,
    ),
  });
});
