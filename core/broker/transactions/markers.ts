import type { ProducerIdentity } from '../../log/batch/encode.js';
import { encodeMarker, type Outcome } from '../../log/producers/marker.js';
import type { GroupOffsets } from '../groups/offsets.js';
import { GROUP_OFFSETS_TOPIC } from '../topic-rules.js';
import type { Topics } from '../topics.js';
import type { Participant } from './state.js';

/**
 * Ends a transaction in one partition, durably. A marker is exempt from the disk budget, since readers
 * and compaction wait for it. Writing one twice, as a restart may, does no harm.
 */
export async function writeMarker(
  { topics, offsets }: { readonly topics: Topics; readonly offsets: GroupOffsets },
  producer: ProducerIdentity,
  outcome: Outcome,
  { topic: name, topicId, partition }: Participant,
): Promise<void> {
  const topic = topics.find(name);
  if (topic?.id !== topicId) return;
  const log = topic.log(partition);
  const { endOffset } = await log.append([encodeMarker(producer, outcome, log.home.storage.now())]);
  await log.durable(endOffset);
  if (name === GROUP_OFFSETS_TOPIC) offsets.endTransaction(producer.producerId, outcome);
}
