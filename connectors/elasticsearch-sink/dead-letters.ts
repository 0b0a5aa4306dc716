import { BadRecordError, FatalError, type Rejection, type SinkContext } from '../../core/sdk/index.js';

/** What a record that `errors.tolerance` does not allow for leads to. */
export type Otherwise = 'fail' | 'warn' | 'ignore';

/** Records become dead letters where that is tolerated, even if the config would let them be dropped. */
export async function dispose(
  rejections: readonly Rejection[],
  otherwise: Otherwise,
  context: SinkContext,
): Promise<void> {
  const [first] = rejections;
  if (!first) return;
  try {
    await context.reject(rejections);
  } catch (error) {
    if (otherwise === 'fail' || !(error instanceof FatalError || error instanceof BadRecordError))
      throw error;
    context.count('records dropped', rejections.length);
    const { origin, stored } = first.record;
    context.log[otherwise === 'warn' ? 'warn' : 'debug'](
      `dropped ${rejections.length} record(s), the first at offset ${stored.offset} of ${origin.topic}-${origin.partition}: ${first.error.message}`,
    );
  }
}
