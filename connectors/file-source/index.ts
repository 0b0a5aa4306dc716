import { defineSource } from '../../core/sdk/index.js';
import { Content } from './content.js';
import { explain, notFound } from './errors.js';
import { spec } from './settings.js';
import { FileSourceTask } from './task.js';

export default defineSource({
  classes: ['org.apache.kafka.connect.file.FileStreamSourceConnector'],
  config: spec,
  async check({ file }, { log }) {
    try {
      const content = await Content.open(file);
      if (content) await content.close();
      else log.warn(`${notFound(file)} The task will wait for it.`);
    } catch (error) {
      throw explain(error, file);
    }
  },
  split: async () => [{}],
  start: async (settings, _share, context) => new FileSourceTask(settings, context),
});
