import { BrokerError } from '../../../broker/errors.js';
import type { Context } from '../../api.js';
import { int16, string } from '../../codec/index.js';
import { type Refusal, refusalOf } from '../../refusal.js';

/** How most answers say what became of one topic or resource. */
export const outcome = { errorCode: int16.default(0), errorMessage: string.nullable() };

/**
 * Makes a request's changes one at a time, and answers each with the item and what came of it. As in Kafka,
 * an item that is named twice is refused, since the two could disagree.
 */
export async function answerEach<Item extends object, Result extends object>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
  context: Context,
  change: (item: Item) => Promise<Result>,
): Promise<(Item & (Result | Refusal))[]> {
  const distinct = new Map<string, { item: Item; repeated: boolean }>();
  for (const item of items) distinct.set(keyOf(item), { item, repeated: distinct.has(keyOf(item)) });
  const answers = [];
  for (const { item, repeated } of distinct.values()) {
    if (context.signal.aborted) break;
    try {
      if (repeated) throw new BrokerError('INVALID_REQUEST', 'The request names this more than once.');
      answers.push({ ...item, ...(await change(item)) });
    } catch (error) {
      answers.push({ ...item, ...refusalOf(error, context) });
    }
  }
  return answers;
}
