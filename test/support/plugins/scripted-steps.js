// A transform, a converter and a source that misbehave on request, to put faults between a connector and a topic.
import fs from 'node:fs';
import {
  BadRecordError,
  defineConfig,
  defineConverter,
  defineSource,
  defineTransform,
  NotReady,
  secret,
  sleep,
  string,
  TransientError,
} from 'headrace/sdk';

const optional = string({ optional: true, help: '' });

const transform = defineTransform({
  classes: ['test.ScriptedTransformation'],
  config: defineConfig({
    at: optional,
    does: optional,
    while: optional,
    pin: secret({ optional: true, help: '' }),
  }),
  create({ at, does, while: flag, pin }) {
    let fetched;
    const faults = {
      refuse: () => new BadRecordError(`refused with ${pin}`),
      stumble: () => new TransientError('The lookup is down.'),
      hang: () => new NotReady(new Promise(() => {})),
      dither: () => new NotReady(Promise.resolve()),
      fetch: () => !fetched && new NotReady(sleep(5).then(() => (fetched = true))),
      'fetch-in-vain': () => new NotReady(Promise.reject(new BadRecordError('no such schema'))),
    };
    return {
      apply(record) {
        if (does === 'hide') return { ...record, key: 'hidden' };
        if (record.value !== at || (flag && !fs.existsSync(flag))) return record;
        if (flag) fs.appendFileSync(`${flag}.tries`, '.');
        const fault = faults[does]();
        if (fault) throw fault;
        return record;
      },
    };
  },
});

const converter = defineConverter({
  classes: ['test.ScriptedConverter'],
  roles: ['key', 'value', 'header'],
  config: defineConfig({ refuses: optional, pin: secret({ optional: true, help: '' }) }),
  create({ refuses, pin }) {
    const checked = (text) => {
      if (text === refuses) throw new BadRecordError(`cannot convert with ${pin}`);
      return text;
    };
    return {
      serialize: (_topic, _schema, value) => (value === null ? null : Buffer.from(checked(String(value)))),
      deserialize: (_topic, bytes) => ({ schema: null, value: bytes && checked(String(bytes)) }),
    };
  },
});

/** Rejects two inputs from one buffer, the second after its last batch. */
const source = defineSource({
  classes: ['RejectingSource'],
  config: defineConfig({}),
  split: async () => [{}],
  start: async (_settings, _share, context) => ({
    async *read() {
      const buffer = Buffer.from('first');
      context.reject(new BadRecordError('unreadable'), buffer);
      buffer.write('later');
      const headers = [{ key: 'h', schema: null, value: 'odd' }];
      const record = { topic: 't', key: null, keySchema: null, value: 'v', valueSchema: null, headers };
      yield { records: [record, { ...record, headers: [], timestamp: -5 }], positions: [] };
      context.reject(new BadRecordError('unreadable'), buffer);
    },
    async close() {},
  }),
});

export default [transform, converter, source];
