import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { noHdfs, startHdfs } from '../../servers/hdfs.ts';
import { freePort } from '../../servers/process.ts';
import { httpServer } from './http-server.ts';
import { storeContract, storeFrom } from './store-contract.ts';

describe.skipIf(noHdfs)('HDFS', () => {
  let hdfs;
  beforeAll(async () => void (hdfs = await startHdfs()));
  afterAll(() => hdfs?.stop());

  storeContract(() => hdfs.folder());

  it('passes over a name node that is down and one that stands by', async () => {
    const place = await hdfs.folder();
    const standby = await httpServer((_, response) => {
      response.writeHead(403).end('{"RemoteException":{"exception":"StandbyException","message":"standby"}}');
    });
    const nodes = [`http://127.0.0.1:${await freePort()}`, standby, hdfs.url];
    const store = await storeFrom({ ...place.config, 'webhdfs.url': nodes.join(',') });
    await store.put('a', Buffer.from('text'));
    expect(String(await place.read('a'))).toBe('text');
  });

  it('names the setting to change for a user who may not write, and for a wrong address', async () => {
    const { config } = await hdfs.folder();
    const stranger = await storeFrom({ ...config, 'hdfs.user': 'stranger' });
    for (const attempt of [() => stranger.check('topics/t'), () => stranger.put('a', Buffer.from('x'))])
      await expect(attempt()).rejects.toMatchObject({
        name: 'FatalError',
        message: expect.stringMatching(/hdfs\.user/),
      });
    const lost = await storeFrom({ ...config, 'webhdfs.url': `http://127.0.0.1:${await freePort()}` });
    await expect(lost.check('')).rejects.toMatchObject({
      name: 'TransientError',
      message: expect.stringMatching(/webhdfs\.url/),
    });
  });
});
