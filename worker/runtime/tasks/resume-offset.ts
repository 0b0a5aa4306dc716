import type { ConsumerEvent, Gained } from '../../../core/cluster/client.js';
import { FatalError } from '../../../core/sdk/index.js';

/**
 * Where a sink goes on in a partition. What the destination says it holds outranks the commit, except that
 * a commit at or past the start of the log shows that whatever has been removed was dealt with, or its loss accepted.
 */
export function resumeOffset({ committed, startOffset }: Gained, ownOffset: number | undefined): number {
  const offset = ownOffset ?? committed ?? startOffset;
  return offset < startOffset && committed !== undefined && committed >= startOffset ? startOffset : offset;
}

export function gapError(
  connector: string,
  event: Extract<ConsumerEvent, { kind: 'out-of-range' }>,
): FatalError {
  const { partition, offset, startOffset, endOffset } = event;
  const name = `${partition.topic}-${partition.partition}`;
  const what =
    offset < startOffset
      ? `Offsets ${offset} to ${startOffset - 1} of ${name} were removed before this sink read them. To go on without them`
      : `This sink has reached offset ${offset} of ${name}, which ends at ${endOffset}: was the data directory restored? To go on from its end`;
  return new FatalError(`${what}, run: headrace connectors accept-gap ${connector}`);
}
