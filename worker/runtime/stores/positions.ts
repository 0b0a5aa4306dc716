import type { SerializedRecord } from '../../../core/cluster/client.js';
import { parseJson, type PositionMap, type SourcePosition, stringifyJson } from '../../../core/sdk/index.js';
import { type StateTopic, textRecord } from './compacted-topic.js';

/** One connector's stored positions: record keys to record values. */
export type StoredPositions = ReadonlyMap<string, string>;

/** Connect's key, `["connector",{partition}]`, with the fields in order so that one partition has one key. */
export function positionKey(connector: string, partition: PositionMap): string {
  return stringifyJson([connector, new Map(Object.entries(partition).sort(([a], [b]) => (a < b ? -1 : 1)))]);
}

export function positionRecord(
  topic: string,
  connector: string,
  { partition, offset }: SourcePosition,
): SerializedRecord {
  return textRecord(topic, positionKey(connector, partition), offset && stringifyJson(offset));
}

export function findPosition(
  stored: StoredPositions,
  connector: string,
  partition: PositionMap,
): PositionMap | undefined {
  const json = stored.get(positionKey(connector, partition));
  return json === undefined ? undefined : (parseJson(json) as PositionMap);
}

export function listPositions(stored: StoredPositions): SourcePosition[] {
  return [...stored].map(([key, json]) => ({
    partition: (parseJson(key) as [string, PositionMap])[1],
    offset: parseJson(json) as PositionMap,
  }));
}

export async function readPositions(
  topic: StateTopic,
  connector: string,
  signal?: AbortSignal,
): Promise<StoredPositions> {
  await topic.readToEnd(signal);
  const prefix = `[${stringifyJson(connector)},`;
  return new Map([...topic.latest].filter(([key]) => key.startsWith(prefix)));
}

export function storePositions(
  topic: StateTopic,
  connector: string,
  positions: readonly SourcePosition[],
): Promise<void> {
  return topic.write(positions.map((position) => positionRecord(topic.name, connector, position)));
}
