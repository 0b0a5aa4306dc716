import { expect, it } from 'vitest';
import { framed, waitingConverter } from './with-registry.ts';

const SAMPLES = {
  plain: ['{"a":10000}', /plain JSON.*key.converter.schemas.enable=false/],
  enveloped: ['{"schema":null,"payload":1}', /JSON with its schema.*key.converter.schemas.enable=true/],
  text: ['hello there', /plain text.*key.converter=org.apache.kafka.connect.storage.StringConverter/],
  framed: [framed(7, [0xff, 1]), /Confluent's framing \(schema id 7\).*key.converter.*AvroConverter/],
  binary: [[0x89, 0x50, 0x4e, 0x47, 0, 0], /binary data.*key.converter=.*ByteArrayConverter/],
  integer: [[0, 0, 0, 0xff], /integer of 4 bytes.*key.converter=.*IntegerConverter/],
  long: [[0, 0, 0, 0, 0, 0, 0, 0xff], /integer of 8 bytes.*key.converter=.*LongConverter/],
};
const UNFRAMED = ['plain', 'enveloped', 'text', 'binary', 'integer', 'long'];

const WRONG_FOR = {
  AvroConverter: UNFRAMED,
  ProtobufConverter: UNFRAMED,
  JsonSchemaConverter: UNFRAMED,
  JsonConverter: ['plain', 'text', 'framed', 'binary', 'integer', 'long'],
  CloudEventsConverter: ['text', 'framed', 'binary'],
  StringConverter: ['framed', 'binary', 'integer', 'long'],
  LongConverter: ['plain', 'enveloped', 'text', 'framed', 'binary', 'integer'],
  BooleanConverter: Object.keys(SAMPLES),
};

it.each(Object.entries(WRONG_FOR))(
  '%s says what other bytes look like, and what to set',
  async (name, kinds) => {
    const { read } = await waitingConverter(name, {}, { role: 'key' });
    for (const [bytes, message] of kinds.map((kind) => SAMPLES[kind]))
      await expect(read(bytes)).rejects.toMatchObject({
        name: 'BadRecordError',
        message: expect.stringMatching(message),
      });
  },
);

it('StringConverter warns of framed bytes that happen to be valid text', async () => {
  const { read, warnings } = await waitingConverter('StringConverter');
  await read('plain');
  expect(warnings()).toEqual([]);
  await read(framed(7, 'abc'));
  expect(warnings()).toEqual([expect.stringMatching(/schema id 7.*value.converter/)]);
});
