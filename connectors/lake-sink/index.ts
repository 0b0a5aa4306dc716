import { defineSink } from '../../core/sdk/index.js';
import { LocalStore } from '../storage/local-store.js';
import { spec } from './config.js';
import { Layout } from './layout.js';

export default defineSink({
  classes: [
    'io.confluent.connect.hdfs.HdfsSinkConnector',
    'io.confluent.connect.hdfs3.Hdfs3SinkConnector',
    'ParquetSink',
  ],
  config: spec,

  async check(settings) {
    await new LocalStore(settings['store.url'].folder).check(new Layout(settings).base);
  },

  async alterOffsets(settings, offsets, { connectorName }, signal) {
    const { moveOffsets } = await import('./commit/move.js');
    const place = { layout: new Layout(settings), store: new LocalStore(settings['store.url'].folder) };
    await moveOffsets(place, connectorName, offsets, signal);
  },

  async start(settings, context) {
    const [{ LakeTask }, { parquetFormat }] = await Promise.all([
      import('./task.js'),
      import('./parquet/format.js'),
    ]);
    const lake = {
      format: parquetFormat(settings['parquet.codec']),
      layout: new Layout(settings),
      store: new LocalStore(settings['store.url'].folder),
    };
    await lake.store.check(lake.layout.base);
    return new LakeTask(lake, settings, context);
  },
});
