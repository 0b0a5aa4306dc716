import { defineSink } from '../../core/sdk/index.js';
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
    const server = new Server(settings, () => {});
    try {
      await server.during(signal, () => server.greet());
    } finally {
      await server.close();
    }
  },

  async start(settings, context) {
    const { SearchTask } = await import('./task.js');
    return new SearchTask(settings, context);
  },
});
