import { expect, it } from 'vitest';
import { connectClasspath, debeziumClasspath } from '../../servers/connect.ts';
import { changeEvent } from './change-event.ts';
import { converter } from './converters.ts';
import { throughJava } from './java.ts';
import { waitingConverter } from './with-registry.ts';

const CONFIGS = [
  { 'serializer.type': 'json' },
  { 'json.schemas.enable': 'false' },
  {
    'json.schemas.enable': 'false',
    'json.decimal.format': 'NUMERIC',
    'extension.attributes.enable': 'false',
  },
];

it.skipIf(!connectClasspath || !debeziumClasspath)(
  'writes the same CloudEvents as Debezium, byte for byte',
  async () => {
    const cases = CONFIGS.flatMap((config) =>
      ['postgresql', 'mysql'].map((name) => ({ config, ...changeEvent(name) })),
    );
    const lines = cases.map(({ config, schema, value }) => {
      const pairs = Object.entries(config).map((pair) => pair.join('='));
      return `${pairs.join()}\t${converter('JsonConverter').write(schema, value)}`;
    });
    const ours = [];
    for (const { config, schema, value } of cases)
      ours.push(String(await (await waitingConverter('CloudEventsConverter', config)).write(schema, value)));
    expect(ours).toEqual(throughJava('CloudEvents.java', [connectClasspath, debeziumClasspath], lines));
  },
);
