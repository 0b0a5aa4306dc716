import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { ERROR_CODES as CODE } from '../../../core/broker/errors.ts';
import { openBroker } from '../../support/broker.ts';
import { systemError } from '../../support/faulty-disk.ts';
import { openKafkaPort } from '../../support/kafka-port.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { batch, recordClient, valuesIn } from './requests.ts';

/** A file system of 1 MiB that lasts as long as the test. */
function smallDisk(skip) {
  const dir = tempDir();
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=1m', 'tmpfs', dir]).status !== 0) {
    skip('mounting a tmpfs is not allowed here');
  }
  onTestFinished(() => void spawnSync('umount', ['--lazy', dir]));
  return {
    dataDir: path.join(dir, 'data'),
    fill: () =>
      expect(() => fs.appendFileSync(path.join(dir, 'other'), Buffer.alloc(2 ** 20))).toThrow('ENOSPC'),
  };
}

it('on a full file system refuses writes, serves reads, restarts, and makes room by deleting a topic', async ({
  skip,
}) => {
  const { dataDir, fill } = smallDisk(skip);
  const open = async () => {
    const home = await openKafkaPort({}, dataDir);
    return { ...home, client: await recordClient(home.port) };
  };
  let home = await open();
  const acknowledged = [];
  const send = async () => {
    const value = String(acknowledged.length).padEnd(1500, '.');
    const { errorCode } = await home.client.send(batch([value]));
    if (errorCode === CODE.NONE) acknowledged.push(value);
    return errorCode;
  };
  const served = async (offset = 0) => {
    const values = valuesIn((await home.client.read([offset]))[0]);
    return values.length === 0 ? [] : [...values, ...(await served(offset + values.length))];
  };
  await home.broker.createTopic('t', {});
  const old = await home.broker.createTopic('old', {});
  await home.produce('old', 0, 'x'.repeat(100_000));
  await home.broker.groups.commit('g', undefined, [{ topic: old, partition: 0, offset: 1 }]);
  await send();

  fill();
  while ((await send()) === CODE.NONE);
  expect([await send(), await served()]).toEqual([CODE.KAFKA_STORAGE_ERROR, acknowledged]);
  await expect(home.broker.createTopic('new', {})).rejects.toThrow('ENOSPC');
  await home.close();

  home = await open();
  expect([await send(), await served()]).toEqual([CODE.KAFKA_STORAGE_ERROR, acknowledged]);
  await home.broker.deleteTopic('old');
  expect(await send()).toBe(CODE.NONE);
  await home.close();

  home = await open();
  expect([home.broker.topics.find('old'), await served()]).toEqual([undefined, acknowledged]);
});

function refuseWrites(disk) {
  disk.intercept = (operation, _file, proceed) =>
    operation === 'write' ? Promise.reject(systemError('ENOSPC')) : proceed();
}

it('keeps a topic deleted when others take the room it freed, and spares its successor', async () => {
  const first = await openBroker();
  const topic = await first.broker.createTopic('t', {});
  await first.broker.groups.commit('g', undefined, [{ topic, partition: 0, offset: 1 }]);
  refuseWrites(first.disk);
  await first.broker.deleteTopic('t');
  await first.close();

  const second = await openBroker({}, first.dataDir, first.disk);
  expect(second.broker.topics.find('t')).toBeUndefined();
  second.disk.intercept = (_operation, _file, proceed) => proceed();
  await second.broker.createTopic('t', {});
  await second.produce('t', 0, 'new');
  await second.close();

  const { broker, dataDir } = await openBroker({}, first.dataDir);
  const successor = broker.topics.get('t');
  expect([successor.log(0).highWatermark, broker.groups.offsets.of('g', successor, 0)]).toEqual([
    1,
    undefined,
  ]);
  expect(fs.readdirSync(dataDir).filter((name) => name.endsWith('.deleted'))).toEqual([]);
});

it('drops expired segments though there is no room to roll the active one', async () => {
  const { broker, disk, clock, produce } = await openBroker();
  const topic = await broker.createTopic('t', { config: { 'segment.ms': '1000', 'retention.ms': '5000' } });
  await produce('t', 0, 'expired');
  clock.now += 4000;
  await produce('t', 0, { value: 'kept', timestamp: clock.now });
  clock.now += 2000;
  refuseWrites(disk);
  await broker.housekeeping.expire();
  expect(topic.log(0).startOffset).toBe(1);
});
