import { COMPATIBILITY, SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import avsc from 'avsc';
import { describe, expect, it, onTestFinished } from 'vitest';
import { restServer } from '../../../dist/worker/rest/server.js';
import { offThread } from '../../../dist/worker/runtime/registry/formats/off-thread.js';
import { MAX_REFERENCE_DEPTH } from '../../../dist/worker/runtime/registry/limits.js';
import { startWorker } from '../../support/worker.ts';

const V1 = 'application/vnd.schemaregistry.v1+json';
const order = (...more) => ({
  type: 'record',
  name: 'Order',
  namespace: 'shop',
  fields: [{ name: 'id', type: 'int' }, ...more],
});
const avro = (schema, references?) => ({ type: SchemaType.AVRO, schema: JSON.stringify(schema), references });

async function serving(options?) {
  const w = await startWorker({}, options);
  const app = restServer(w.worker, w.log);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => app.close());
  const post = (route, body, type = V1) =>
    fetch(url + route, { method: 'POST', body, headers: { 'content-type': type } });
  return { ...w, url, post, client: (path = '') => new SchemaRegistry({ host: url + path }) };
}

describe('a public client', () => {
  it.each(['', '/registry'])(
    'registers, evolves and decodes Avro at "%s", also after a restart',
    async (path) => {
      const first = await serving();
      const client = first.client(path);
      const subject = 'orders-value';
      const { id } = await client.register(avro(order()), { subject, compatibility: COMPATIBILITY.FULL });
      const bytes = await client.encode(id, { id: 7 });
      expect(avsc.Type.forSchema(order()).fromBuffer(bytes.subarray(5))).toEqual({ id: 7 });

      const options = { subject, compatibility: COMPATIBILITY.FULL };
      await expect(
        client.register(avro(order({ name: 'note', type: 'string' })), options),
      ).rejects.toMatchObject({
        status: 409,
        message: expect.stringContaining('Order.note'),
      });
      const next = await client.register(avro(order({ name: 'note', type: 'string', default: '' })), options);
      await first.stop();

      const again = (await serving({ dir: first.dir })).client(path);
      expect(await again.decode(bytes)).toEqual({ id: 7 });
      expect(await again.getLatestSchemaId(subject)).toBe(next.id);
      expect(await again.getRegistryId(subject, 1)).toBe(id);
      expect(await again.getRegistryIdBySchema(subject, avro(order()))).toBe(id);
    },
  );

  it('decodes Protobuf, JSON Schema and a schema with a reference', async () => {
    const { client } = await serving();
    await client().register(avro(order()), { subject: 'order' });
    const parcel = { type: 'record', name: 'Parcel', fields: [{ name: 'order', type: 'shop.Order' }] };
    const cases = [
      [{ type: SchemaType.PROTOBUF, schema: 'syntax = "proto3"; message M { string s = 1; }' }, { s: 'é' }],
      [
        { type: SchemaType.JSON, schema: '{"type":"object","required":["n"],"properties":{"n":{}}}' },
        { n: 1 },
      ],
      [avro(parcel, [{ name: 'shop.Order', subject: 'order', version: 1 }]), { order: { id: 3 } }],
    ];
    for (const [schema, value] of cases) {
      const { id } = await client().register(schema, { subject: schema.type });
      expect(await client().decode(await client().encode(id, value))).toMatchObject(value);
    }
  });
});

describe('the REST port', () => {
  const body = JSON.stringify({ schema: '"int"' });

  it("takes the registry's content types, and none that a web page can send", async () => {
    const { post, url } = await serving();
    for (const type of ['text/plain', 'application/x-www-form-urlencoded', 'multipart/form-data']) {
      expect((await post('/subjects/s/versions', body, type)).status).toBe(415);
    }
    expect(await (await fetch(`${url}/subjects`)).json()).toEqual([]);
    const types = [V1, `${V1}; charset=utf-8`, 'application/vnd.schemaregistry+json', 'application/json'];
    for (const type of [...types, 'application/octet-stream']) {
      const response = await post('/registry/subjects/a%2Fb/versions', body, type);
      expect([response.headers.get('content-type'), await response.text()]).toEqual([V1, '{"id":1}']);
    }
    const listed = await fetch(`${url}/subjects/`, { headers: { accept: 'application/json' } });
    expect([listed.headers.get('content-type'), await listed.json()]).toEqual(['application/json', ['a/b']]);
    expect(await (await fetch(`${url}/registry`)).json()).toEqual({});
    expect(await (await post('/contexts/.eu/subjects/s/versions', body)).json()).toEqual({ id: 1 });
    expect((await post('/connectors', '{}')).status).toBe(415);
  });

  it('says where a body is malformed, and refuses one that is too large', async () => {
    const { post } = await serving();
    expect(await (await post('/subjects/s/versions', '{\n "schema": }')).json()).toEqual({
      error_code: 400,
      message: expect.stringContaining('line 2'),
    });
    const large = JSON.stringify({ schema: JSON.stringify({ type: 'int', doc: 'x'.repeat(1_000_000) }) });
    expect(await (await post('/subjects/s/versions', large)).json()).toMatchObject({ error_code: 42209 });
  });
});

describe('the thread that checks schemas', () => {
  it('takes the longest chain of references, and refuses a longer one', async () => {
    const { post } = await serving();
    const link = (n) =>
      post(
        `/subjects/s${n}/versions`,
        JSON.stringify({
          schema: JSON.stringify({
            type: 'record',
            name: `R${n}`,
            fields: n > 0 ? [{ name: 'f', type: `R${n - 1}` }] : [],
          }),
          references: n > 0 ? [{ name: 'r', subject: `s${n - 1}`, version: 1 }] : [],
        }),
      );
    for (let n = 0; n <= MAX_REFERENCE_DEPTH; n++)
      expect(await (await link(n)).json()).toEqual({ id: n + 1 });
    expect(await (await link(MAX_REFERENCE_DEPTH + 1)).json()).toMatchObject({ error_code: 42209 });
  });

  it('does not pass a pair of schemas that is too costly to compare', async () => {
    const { post } = await serving();
    const union = (order) =>
      JSON.stringify({
        schemaType: 'JSON',
        schema: JSON.stringify({
          anyOf: Array.from({ length: 1_500 }, (_, n) => ({ type: 'string', pattern: `${order(n)}` })),
        }),
      });
    await post(
      '/subjects/s/versions',
      union((n) => n),
    );
    expect(
      await (
        await post(
          '/subjects/s/versions',
          union((n) => 1_499 - n),
        )
      ).json(),
    ).toEqual({
      error_code: 409,
      message: expect.stringContaining('CANNOT_BE_JUDGED'),
    });
  });

  it('gives up at its deadline with an answer that invites another try', async () => {
    const source = { type: 'JSON', text: '{}', references: [] };
    await expect(offThread(1)({ source, normalize: false })).rejects.toMatchObject({ code: 50002 });
  });
});
