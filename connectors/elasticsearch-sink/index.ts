import { defineSink, tlsOptionsFrom } from '../../core/sdk/index.js';
import { spec } from './config.js';

export default defineSink({
  classes: [
    'io.confluent.connect.elasticsearch.ElasticsearchSinkConnector',
    'io.aiven.kafka.connect.opensearch.OpenSearchSinkConnector',
    'io.aiven.kafka.connect.opensearch.OpensearchSinkConnector',
  ],
  config: spec,

  async check(settings, _context, signal) {
    const { Server } = await import('./server.js');
    const server = new Server(settings, await tlsOptionsFrom(settings, 'elastic.https.'), () => {});
    try {
      await server.during(signal, () => server.greet());
    } finally {
      await server.close();
    }
  },

  handBackProblem(settings) {
    const usesKeys = !settings['key.ignore'] || settings['key.ignore.id.strategy'] === 'record.key';
    if (!usesKeys || settings['write.method'] === 'upsert') return undefined;
    return "Upstream's connector writes lower versions, so the index would ignore its updates to the documents written here. Give it a new index, or set write.method=upsert on it.";
  },

  async start(settings, context) {
    const { SearchTask } = await import('./task.js');
    return new SearchTask(settings, await tlsOptionsFrom(settings, 'elastic.https.'), context);
  },
});
