import { type Command, Option } from 'commander';
import type { PartitionInfo, TopicInfo } from '../../../core/cluster/cluster.js';
import { FatalError, sleep } from '../../../core/sdk/index.js';
import type { RecordBody, RecordsBody } from '../../rest/topic-routes.js';
import { type Api, type ApiOptions, withApi, withApiOptions } from '../api.js';
import { instant, wholeNumber } from '../arguments.js';
import { print, readableRecord } from '../output.js';
import { interruption } from '../signals.js';

const POLL_MS = 200;
const NULL = Buffer.from('null');

interface ConsumeOptions extends ApiOptions {
  readonly fromBeginning?: boolean;
  readonly untilEnd?: boolean;
  readonly partition?: number;
  readonly offset?: number;
  readonly since?: number;
  readonly maxMessages?: number;
  readonly keySeparator?: string;
}

export function addConsume(program: Command): void {
  withApiOptions(
    program
      .command('consume')
      .description("Print a topic's records, a value a line. Commits nothing.")
      .argument('<topic>'),
  )
    .option('--from-beginning', 'start at the oldest record, not at new ones')
    .addOption(
      new Option('--offset <offset>', 'start at this offset').argParser(wholeNumber).conflicts('since'),
    )
    .option('--since <time>', 'start at this ISO 8601 time', instant)
    .option('--until-end', 'stop at the present end; with no other start, begin at the oldest record')
    .option('--max-messages <count>', 'stop after this many', wholeNumber)
    .option('--partition <number>', 'read only this partition', wholeNumber)
    .option('--key-separator <text>', 'print each key and this text before its value')
    .action((topic: string, options: ConsumeOptions) =>
      // Nothing can write to a data directory that this process holds.
      withApi(options, (api) =>
        consume(api, topic, { ...options, untilEnd: options.untilEnd ?? options.dataDir !== undefined }),
      ),
    );
}

async function consume(api: Api, name: string, options: ConsumeOptions): Promise<void> {
  const interrupted = interruption();
  const first = await api<TopicInfo>('GET', ['topics', name]);
  if (options.partition !== undefined && options.partition >= first.partitions.length) {
    throw new FatalError(`Topic "${name}" has partitions 0 to ${first.partitions.length - 1}.`);
  }
  const wanted = ({ partitions }: TopicInfo): PartitionInfo[] =>
    partitions.filter(({ partition }) => partition === (options.partition ?? partition));
  const cursors = new Map<number, number>();
  for (const info of wanted(first))
    cursors.set(info.partition, await startOf(api, name, info, options, wanted(first).length === 1));

  let left = options.maxMessages ?? Infinity;
  for (let topic = first; ; topic = await api<TopicInfo>('GET', ['topics', name])) {
    if (topic.id !== first.id) throw new FatalError(`Topic "${name}" was deleted and made again.`);
    for (const { partition, startOffset, stableOffset, offline } of wanted(topic)) {
      if (offline) throw new FatalError(offline);
      for (
        let offset = cursors.get(partition) ?? startOffset;
        offset < stableOffset && left > 0 && !interrupted.aborted;
      ) {
        const page = await api<RecordsBody>('GET', ['topics', name, 'partitions', partition, 'records'], {
          query: `offset=${offset}`,
        });
        const records = page.records
          .filter((record) => !options.untilEnd || record.offset < stableOffset)
          .slice(0, left);
        if (!(await print(Buffer.concat(records.map((record) => lineOf(record, name, partition, options))))))
          return;
        left -= records.length;
        cursors.set(partition, (offset = page.nextOffset));
      }
    }
    if (options.untilEnd || left === 0) return;
    await sleep(POLL_MS, interrupted);
    if (interrupted.aborted) return;
  }
}

async function startOf(
  api: Api,
  name: string,
  { partition, startOffset, stableOffset }: PartitionInfo,
  options: ConsumeOptions,
  isOnlyPartition: boolean,
): Promise<number> {
  if (options.offset !== undefined) {
    // Another partition may be longer, so only a lone partition is held to the offset.
    if (options.offset <= stableOffset || !isOnlyPartition) return options.offset;
    throw new FatalError(
      `${name}-${partition} ends at offset ${stableOffset}, before --offset ${options.offset}.`,
    );
  }
  if (options.since === undefined)
    return options.fromBeginning || options.untilEnd ? startOffset : stableOffset;
  const found = await api<{ offset: number | null }>(
    'GET',
    ['topics', name, 'partitions', partition, 'offset'],
    { query: `timestamp=${options.since}` },
  );
  return found.offset ?? stableOffset;
}

function lineOf(
  body: RecordBody,
  topic: string,
  partition: number,
  { json, keySeparator }: ConsumeOptions,
): Buffer {
  const bytesOf = (base64: string | null): Buffer | null =>
    base64 === null ? null : Buffer.from(base64, 'base64');
  const [key, value] = [bytesOf(body.key), bytesOf(body.value)];
  if (json) {
    const headers = body.headers.map((header) => ({ key: header.key, value: bytesOf(header.value) }));
    return Buffer.from(
      `${JSON.stringify({ topic, partition, ...readableRecord({ ...body, key, value, headers }) })}\n`,
    );
  }
  const prefix = keySeparator === undefined ? [] : [key ?? NULL, Buffer.from(keySeparator)];
  return Buffer.concat([...prefix, value ?? NULL, Buffer.from('\n')]);
}
