import type { Fetched } from '../../../core/cluster/client.js';
import { BadRecordError, type SinkRecord } from '../../../core/sdk/index.js';
import type { NamedConverter } from '../config/converters.js';
import type { StagedRejection } from './rejects.js';

export interface Deserialized {
  readonly records: SinkRecord[];
  readonly rejections: StagedRejection[];
}

/** Turns a fetch into a sink's records. Unless bad records are tolerated, it stops at the first. */
export function deserialize(
  fetched: readonly Fetched[],
  keys: NamedConverter,
  values: NamedConverter,
  tolerate: boolean,
): Deserialized {
  const records: SinkRecord[] = [];
  const rejections: StagedRejection[] = [];
  for (const { partition: origin, records: batch } of fetched) {
    const { topic } = origin;
    for (const stored of batch) {
      let working = keys;
      try {
        const key = keys.converter.deserialize(topic, stored.key);
        working = values;
        const value = values.converter.deserialize(topic, stored.value);
        const { timestamp, headers } = stored;
        records.push({
          topic,
          key: key.value,
          keySchema: key.schema,
          value: value.value,
          valueSchema: value.schema,
          timestamp,
          headers,
          origin,
          stored,
        });
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
        const name = working.role === 'key' ? 'KEY_CONVERTER' : 'VALUE_CONVERTER';
        rejections.push({ record: { origin, stored }, error, stage: { name, className: working.className } });
        if (!tolerate) return { records, rejections };
      }
    }
  }
  return { records, rejections };
}
