import { type Command, InvalidArgumentError } from 'commander';
import type { PartitionInfo, TopicInfo } from '../../../core/cluster/cluster.js';
import type { GroupBody } from '../../rest/group-routes.js';
import { type Api, type ApiOptions, withApi, withApiOptions } from '../api.js';
import { instant, repeated, wholeNumber } from '../arguments.js';
import { UsageError } from '../exit.js';
import { show, table } from '../output.js';

interface ResetOptions extends ApiOptions {
  readonly topic?: readonly string[];
  readonly toEarliest?: boolean;
  readonly toLatest?: boolean;
  readonly toOffset?: number;
  readonly toDatetime?: number;
  readonly shiftBy?: number;
  readonly execute?: boolean;
}

interface Move {
  readonly topic: string;
  readonly partition: number;
  readonly from: number | null;
  readonly offset: number;
}

function signed(text: string): number {
  if (!/^[+-]?\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function addResetOffsets(groups: Command): void {
  withApiOptions(
    groups
      .command('reset-offsets')
      .description("Move a stopped group's offsets. Without --execute, only show the moves.")
      .argument('<group>'),
  )
    .option(
      '--topic <name[:0,1]>',
      "a topic, or some of its partitions; may be repeated (default: all of the group's)",
      repeated,
    )
    .option('--to-earliest')
    .option('--to-latest')
    .option('--to-offset <offset>', '', wholeNumber)
    .option('--to-datetime <time>', 'to the first record at or after this ISO 8601 time', instant)
    .option('--shift-by <count>', 'forwards, or backwards if negative', signed)
    .option('--execute', 'make the moves')
    .action((id: string, options: ResetOptions) => withApi(options, (api) => reset(api, id, options)));
}

async function reset(api: Api, id: string, options: ResetOptions): Promise<void> {
  const { toEarliest, toLatest, toOffset, toDatetime, shiftBy, execute = false } = options;
  if (
    [toEarliest, toLatest, toOffset, toDatetime, shiftBy].filter((each) => each !== undefined).length !== 1
  ) {
    throw new UsageError(
      'Give one of --to-earliest, --to-latest, --to-offset, --to-datetime and --shift-by.',
    );
  }
  // With --topic the group need not exist yet, as in Kafka.
  const group = options.topic
    ? (await api<GroupBody[]>('GET', ['groups'])).find((each) => each.id === id)
    : await api<GroupBody>('GET', ['groups', id]);
  const moves: Move[] = [];
  for (const choice of options.topic ?? new Set(group?.partitions.map(({ topic }) => topic))) {
    const [topic = '', numbers] = choice.split(':');
    const { partitions } = await api<TopicInfo>('GET', ['topics', topic]);
    for (const number of numbers?.split(',') ?? partitions.map(({ partition }) => String(partition))) {
      const info = partitions.find(({ partition }) => String(partition) === number);
      if (!info) throw new UsageError(`Topic "${topic}" has no partition ${number}.`);
      const from =
        group?.partitions.find((each) => each.topic === topic && each.partition === info.partition)?.offset ??
        null;
      const wanted = await target(api, topic, info, from, options);
      moves.push({
        topic,
        partition: info.partition,
        from,
        offset: Math.min(Math.max(wanted, info.startOffset), info.endOffset),
      });
    }
  }
  if (execute) await api('PUT', ['groups', id, 'offsets'], { body: { offsets: moves } });
  show(options, { executed: execute, moves }, () => {
    const rows = moves.map(({ topic, partition, from, offset }) =>
      [topic, partition, from ?? '-', offset].map(String),
    );
    return `${table([['TOPIC', 'PARTITION', 'FROM', 'TO'], ...rows])}\n${execute ? 'Moved.' : 'Nothing was moved. Add --execute to do it.'}`;
  });
}

async function target(
  api: Api,
  topic: string,
  info: PartitionInfo,
  from: number | null,
  options: ResetOptions,
): Promise<number> {
  const { toEarliest, toOffset, toDatetime, shiftBy } = options;
  if (shiftBy !== undefined) {
    if (from === null)
      throw new UsageError(`The group has no offset in ${topic}-${info.partition} to shift.`);
    return from + shiftBy;
  }
  if (toDatetime === undefined) return toOffset ?? (toEarliest ? info.startOffset : info.endOffset);
  const path = ['topics', topic, 'partitions', info.partition, 'offset'];
  return (
    (await api<{ offset: number | null }>('GET', path, { query: `timestamp=${toDatetime}` })).offset ??
    info.endOffset
  );
}
