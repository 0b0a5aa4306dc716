import { BadRecordError, type SourceContext, type SourceRecord } from '../../core/sdk/index.js';
import { explain } from '../file-source/errors.js';
import { inbox } from './inbox.js';
import type { Kind } from './pieces.js';
import { FilePass } from './read-file.js';
import type { FolderSettings } from './settings.js';

/** Reads the files that are waiting, in a task's order, and neither flags nor moves them. */
export async function* sample(
  settings: FolderSettings,
  kind: Kind,
  context: SourceContext,
  signal: AbortSignal,
): AsyncGenerator<readonly SourceRecord[]> {
  try {
    for (const file of await inbox(settings, () => true, context.log)()) {
      if (signal.aborted) return;
      if (file.isHeld) continue;
      const pass = new FilePass(file, undefined, kind, settings, context).run(undefined);
      try {
        let step = await pass.next();
        for (; !step.done; step = await pass.next()) yield step.value.records;
        if (typeof step.value === 'object') context.reject(new BadRecordError(step.value.failure));
      } finally {
        await pass.return('later');
      }
    }
  } catch (error) {
    throw explain(error, settings['input.path'], 'input.path');
  }
}
