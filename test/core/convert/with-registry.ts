import { NotReady, settingsFrom } from '../../../core/sdk/index.ts';
import { openBroker } from '../../support/broker.ts';
import { openRegistry } from '../../support/registry.ts';
import { definitionOf } from './converters.ts';

/** Waits and tries again, as the runtime does. */
async function patiently(step) {
  for (;;) {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof NotReady)) throw error;
      await error.ready;
    }
  }
}

/** A converter whose embedded registry is `registry`. */
export async function waitingConverter(
  name,
  config = {},
  { role = 'value', registry = { standsIn: false } } = {},
) {
  const warnings = new Map();
  const log = { warnOnce: (cause, message) => void warnings.set(cause, message) };
  const definition = definitionOf(name);
  const made = await definition.create(settingsFrom(definition.config, config), role, { registry, log });
  return {
    warnings: () => [...warnings.values()],
    write: (schema, value, topic = 't') => patiently(() => made.serialize(topic, schema, value)),
    read: (bytes, topic = 't') => patiently(() => made.deserialize(topic, bytes && Buffer.from(bytes))),
  };
}

/** A real registry, and converters that use it. */
export async function withRegistry() {
  const opened = await openRegistry((await openBroker()).cluster);
  await opened.ask('PUT', '/config', { compatibility: 'NONE' });
  const requests = [];
  const call = (request) => (requests.push(request), opened.registry.call(request));
  return {
    ...opened,
    requests,
    converter: (name, config?, role?, standsIn = false) =>
      waitingConverter(name, config, { role, registry: { standsIn, call } }),
    schemaText: async (bytes) => (await opened.get(`/schemas/ids/${bytes.readUInt32BE(1)}`)).schema,
  };
}

/** Confluent's framing around a body. */
export function framed(id, ...parts) {
  const frame = Buffer.alloc(5);
  frame.writeUInt32BE(id, 1);
  return Buffer.concat([frame, ...parts.map((part) => Buffer.from(part))]);
}
