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
  positionProblem({ file }, { partition, offset }) {
    if (offset === null) return undefined;
    if (typeof partition.filename !== 'string')
      return `The partition needs a "filename", as in ${JSON.stringify({ filename: file })}.`;
    const { position } = offset;
    return typeof position === 'number' && Number.isSafeInteger(position) && position >= 0
      ? undefined
      : 'The offset needs a "position" that is a whole number from 0: the bytes of the file already read.';
  },
  split: async () => [{}],
  start: async (settings, _share, context) => new FileSourceTask(settings, context),
});
