import { describe, inject, it } from 'vitest';
import searchSink from '../../connectors/elasticsearch-sink/index.ts';
import { sinkChecks } from '../../core/testing/index.ts';
import { freshPrefix, searchClient } from '../e2e/pipeline.ts';

const searchUrl = inject('opensearch');

describe.skipIf(!searchUrl).each(['false', 'true'])('the search sink with key.ignore=%s', (ignoresKeys) => {
  const checks = sinkChecks({
    connector: searchSink,
    idempotent: true,
    badValues: { 'write.method': 'append' },
    timeoutMs: 90_000,
    recordOf: (id) => ({ key: `${id}`, value: { id } }),
    setUp() {
      const topic = `${freshPrefix()}items`;
      return {
        topic,
        config: { 'connection.url': searchUrl, 'key.ignore': ignoresKeys },
        read: async () => (await searchClient(searchUrl).all(topic)).map(({ _source }) => _source.id),
      };
    },
  });
  for (const { name, run } of checks) it(name, run);
});
