import { inspect } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { createClients } from '../../../connectors/elasticsearch-sink/client.ts';
import connector from '../../../connectors/elasticsearch-sink/index.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';
import { freePort } from '../../servers/process.ts';
import { faultProxy } from './fault-proxy.ts';

it.each([
  ['a busy server', () => faultProxy('', () => ({ status: 503, body: {} })), 'ResponseError'],
  ['no server', async () => `http://127.0.0.1:${await freePort()}`, 'ConnectionError'],
])(
  'makes no copy of a request that fails at %s, and keeps the login out of the error',
  async (_, start, name) => {
    const login = { 'connection.username': 'user', 'connection.password': 'secret' };
    const [client] = await createClients(
      settingsFrom(connector.config, { 'connection.url': await start(), ...login }),
    );
    onTestFinished(() => client.close());
    const bulkBody = Buffer.from('{"index":{}}\n{}\n');
    const error = await client.transport
      .request({ method: 'POST', path: '/_bulk', bulkBody })
      .catch((e) => e);
    expect(error.name).toBe(name);
    expect(error.meta.meta.request.params.body).toBe(bulkBody);
    expect(inspect(error, { depth: null })).not.toMatch(new RegExp(`secret|${btoa('user:secret')}`));
  },
);
