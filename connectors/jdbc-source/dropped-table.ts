import { TransientError } from '../../core/sdk/index.js';
import { labelOf, type Relation } from './database.js';

/** A table that was listed and is gone leaves the task's share at the next listing. */
export function rethrowDropped(
  error: unknown,
  relation: Relation,
  isMissingTable: (error: unknown) => boolean,
): never {
  if (relation.kind === 'query' || !isMissingTable(error)) throw error;
  throw new TransientError(`The ${labelOf(relation)} has been dropped or renamed.`, { cause: error });
}
