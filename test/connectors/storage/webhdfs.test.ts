import { expect, it } from 'vitest';
import { httpServer } from './http-server.ts';
import { storeFrom } from './store-contract.ts';

it('reads from the next name node when one connects and gives no answer, but repeats no change', async () => {
  const asked = [];
  const broken = await httpServer((request) => request.socket.destroy());
  const active = await httpServer((request, response) => {
    asked.push(request.method);
    response.end('{"FileStatus":{"length":4}}');
  });
  const config = { 'store.url': 'hdfs://127.0.0.1/lake', 'webhdfs.url': `${broken},${active}` };
  const store = await storeFrom(config);
  await expect(store.remove('a')).rejects.toMatchObject({ name: 'TransientError' });
  expect(await store.size('a')).toBe(4);
  expect(asked).toEqual(['GET']);
});
