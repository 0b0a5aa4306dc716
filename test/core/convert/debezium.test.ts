import avsc from 'avsc';
import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../core/sdk/index.ts';
import { changeEvent } from './change-event.ts';
import { definitionOf, struct } from './converters.ts';
import { waitingConverter, withRegistry } from './with-registry.ts';

const errorsOf = (name, config) =>
  parseConfig(definitionOf(name).config, config).errors.map(({ key }) => key);

describe('BinaryDataConverter', () => {
  const DELEGATE = {
    'delegate.converter.type': 'org.apache.kafka.connect.json.JsonConverter',
    'delegate.converter.type.schemas.enable': 'false',
  };

  it('passes bytes on, and hands all else to its delegate', async () => {
    const { write, read } = await waitingConverter('BinaryDataConverter', DELEGATE);
    expect(await write({ type: 'bytes' }, Buffer.of(0, 255))).toEqual(Buffer.of(0, 255));
    expect(await write({ type: 'bytes', optional: true }, null)).toBeNull();
    expect(String(await write(struct(['ts_ms', { type: 'int64' }]), { ts_ms: 1 }))).toBe('{"ts_ms":1}');
    expect((await read('{}')).value).toEqual(Buffer.from('{}'));
  });

  it('names the setting when it needs a delegate', async () => {
    const { write } = await waitingConverter('BinaryDataConverter');
    await expect(write(null, 'text')).rejects.toThrow(/value.converter.delegate.converter.type/);
  });

  it("checks the delegate's keys, and knows which are secret", () => {
    const key = 'delegate.converter.type.decimal.format';
    expect(errorsOf('BinaryDataConverter', { ...DELEGATE, [key]: 'hex' })).toEqual([key]);
    expect(errorsOf('BinaryDataConverter', { 'delegate.converter.type': 'Xml' })).toEqual([
      'delegate.converter.type',
    ]);
    const secretsOf = (name, text) =>
      Object.values(definitionOf('BinaryDataConverter').config.settings)
        .filter(({ keys }) => keys?.test(`delegate.converter.type.${name}`))
        .flatMap((setting) => setting.secrets(text));
    expect(secretsOf('basic.auth.user.info', 'me:pw')).toEqual(['me:pw']);
    expect(secretsOf('schema.registry.url', 'http://me:pw@registry')).toEqual(['pw']);
    expect(secretsOf('schemas.enable', 'false')).toEqual([]);
  });
});

describe('CloudEventsConverter', () => {
  const { schema, value } = changeEvent('postgresql');
  const data = { before: null, after: value.after };

  it('writes a JSON event, and reads it back', async () => {
    const { write, read } = await waitingConverter('CloudEventsConverter');
    const bytes = await write(schema, value);
    expect(JSON.parse(bytes)).toMatchObject({
      id: 'name:my-shop;lsn:9007199254740993;txId:7;sequence:["1","2"]',
      source: '/debezium/postgresql/my-shop',
      time: '2023-11-14T22:13:20.000Z',
      iodebeziumop: 'u',
      iodebeziumtxtotalorder: '2',
      data: { payload: { after: { id: 1, total: 'AJY=' } } },
    });
    expect((await read(bytes)).value.data).toEqual(data);
  });

  it('puts Avro data in a JSON event, with an address that has no login', async () => {
    const { converter } = await withRegistry();
    const config = { 'data.serializer.type': 'avro', 'avro.schema.registry.url': 'http://me:pw@127.0.0.1:1' };
    const { write, read } = await converter('CloudEventsConverter', config, 'value', true);
    const bytes = await write(schema, value);
    expect(JSON.parse(bytes)).toMatchObject({
      datacontenttype: 'application/avro',
      dataschema: 'http://127.0.0.1:1/schemas/ids/1',
    });
    expect((await read(bytes)).value.data).toEqual(data);
  });

  it('puts Avro data in an Avro event', async () => {
    const { converter, get, schemaText } = await withRegistry();
    const { write, read } = await converter('CloudEventsConverter', {
      'serializer.type': 'avro',
      'data.serializer.type': 'avro',
    });
    const decode = async (bytes) =>
      avsc.Type.forSchema(JSON.parse(await schemaText(bytes))).fromBuffer(bytes.subarray(5));
    const bytes = await write(schema, value);
    expect(await get('/subjects')).toEqual(['t-data-value', 't-value']);
    expect((await decode((await decode(bytes)).data)).after.id).toBe(1);
    expect(await read(bytes)).toMatchObject({
      schema: { name: 'my_shop.shop.CloudEvents.Envelope' },
      value: { data },
    });
  });

  it('empties a heartbeat with a warning, but never a row', async () => {
    const { write, warnings } = await waitingConverter('CloudEventsConverter');
    expect(await write({ ...struct(), name: 'io.debezium.connector.common.Heartbeat' }, {})).toBeNull();
    expect(warnings()).toHaveLength(1);
    await expect(write(schema.fields[1].schema, value.after)).rejects.toThrow(/is not a change event/);
  });

  it.each([
    [{ 'serializer.type': 'avro' }, 'data.serializer.type'],
    [{ 'metadata.source': 'header' }, 'metadata.source'],
    [{ 'json.schemas.enable': 'no' }, 'json.schemas.enable'],
  ])('refuses %j', (config, key) => expect(errorsOf('CloudEventsConverter', config)).toEqual([key]));
});
