import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Partitioner } from '../../../core/cluster/client.js';
import {
  defaultPartitioner,
  murmur2,
  roundRobinPartitioner,
  stickyPartitioner,
} from '../../../core/cluster/partitioner.js';
import { FatalError, messageOf, type RawConfig, withPrefix } from '../../../core/sdk/index.js';

const PARTITIONER = 'producer.override.partitioner.class';
/** A producer's keys under this prefix are a partitioner module's own. */
const OPTIONS = 'partitioner.options.';

/** The default export of a partitioner module. It is called once for each topic that a task writes. */
export type PartitionerModule = (
  options: RawConfig,
  kafka: { hashKey(key: Uint8Array): number; defaultPartitioner(): Partitioner },
) => Partitioner;

const BUILT_IN = new Map([
  ['default', defaultPartitioner],
  ['org.apache.kafka.clients.producer.internals.defaultpartitioner', defaultPartitioner],
  ['round-robin', roundRobinPartitioner],
  ['org.apache.kafka.clients.producer.roundrobinpartitioner', roundRobinPartitioner],
  ['org.apache.kafka.clients.producer.uniformstickypartitioner', stickyPartitioner],
]);

export function parsePartitioner(text: string): string {
  if (BUILT_IN.has(text.toLowerCase())) return text.toLowerCase();
  if (!/\.[cm]?js$/.test(text))
    throw new Error(`"${text}" is not default, round-robin, or the path of a .js or .mjs module.`);
  if (!fs.existsSync(text)) throw new Error(`${path.resolve(text)} does not exist.`);
  return path.resolve(text);
}

export async function loadPartitioner(name: string, producerKeys: RawConfig): Promise<() => Partitioner> {
  const builtIn = BUILT_IN.get(name);
  if (builtIn) return builtIn;
  const failure = (error: unknown): FatalError =>
    new FatalError(`The partitioner ${name} failed: ${messageOf(error)} (${PARTITIONER})`);
  const loaded = (await import(pathToFileURL(name).href).catch((error: unknown) => {
    throw failure(error);
  })) as { default: PartitionerModule };
  const kafka = { hashKey: (key: Uint8Array): number => murmur2(key) & 0x7fffffff, defaultPartitioner };
  return () => {
    try {
      if (typeof loaded.default !== 'function') throw new Error('its default export is not a function');
      const partitioner = loaded.default(withPrefix(producerKeys, OPTIONS), kafka);
      if (typeof partitioner !== 'function') throw new Error('its default export did not return a function');
      return partitioner;
    } catch (error) {
      throw failure(error);
    }
  };
}
