import fs from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { type Demand, plan, type Plan } from '../../runtime/sizing/plan.js';
import { type ApiOptions, withApi, withApiOptions } from '../api.js';
import { wholeNumber } from '../arguments.js';
import { count, plural, show, table } from '../output.js';

const BYTES: Readonly<Record<string, number>> = {
  b: 1,
  kb: 1e3,
  mb: 1e6,
  gb: 1e9,
  kib: 2 ** 10,
  mib: 2 ** 20,
  gib: 2 ** 30,
};
const MILLISECONDS: Readonly<Record<string, number>> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

interface PlanOptions extends ApiOptions, Omit<Demand, 'headroomPercent' | 'retentionMs'> {
  readonly rate?: number;
  readonly headroom?: number;
  readonly retention?: number;
}

type Answer = Plan & { readonly measured: boolean };

function amount(text: string, units: Readonly<Record<string, number>>, example: string, bare = ''): number {
  const [, number, unit = bare] = /^(\d+(?:\.\d+)?) ?([a-z]{1,3})?$/.exec(text.toLowerCase()) ?? [];
  const value = Math.round(Number(number) * (units[unit] ?? NaN));
  if (!(value >= 1 && Number.isSafeInteger(value)))
    throw new InvalidArgumentError(`Write it as ${example}, above zero.`);
  return value;
}

const rate = (text: string): number =>
  amount(text.replace(/\/s$/, ''), BYTES, '200MB/s, 512KiB or 1.5GB', 'mb');
const span = (text: string): number => amount(text, MILLISECONDS, '7d, 12h or 30m');

function positive(text: string): number {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return Number(text);
}

export function addPlan(program: Command): void {
  const command = program
    .command('plan')
    .description(
      'Turn a target throughput into partitions, tasks and disk. With no rate given, it measures them.',
    )
    .requiredOption('--target <rate>', 'such as 200MB/s; a bare number is in MB a second', rate)
    .option('--write-rate <rate>', 'what one partition can be written at', rate)
    .option('--read-rate <rate>', 'what one partition can be read at', rate)
    .option('--rate <rate>', 'both of those', rate)
    .option('--consumers <count>', 'members of one group that must each have a partition', positive)
    .option('--headroom <percent>', 'added to the target', (text) => wholeNumber(text.replace(/%$/, '')))
    .option('--retention <time>', 'how long records are kept (default: 7d)', span)
    .option('--replication-factor <count>', 'copies of each partition (default: 1)', positive)
    .option('--brokers <count>', 'default: the replication factor', positive);
  withApiOptions(command).action(async (options: PlanOptions) => {
    const {
      target,
      writeRate = options.rate,
      readRate = options.rate,
      consumers,
      replicationFactor,
      brokers,
    } = options;
    const demand = {
      target,
      writeRate,
      readRate,
      consumers,
      replicationFactor,
      brokers,
      headroomPercent: options.headroom,
      retentionMs: options.retention,
    };
    if ((writeRate ?? readRate) !== undefined)
      return show(options, { ...plan(demand), measured: false }, describe);

    // With no worker named, this folder's disk is what is measured.
    const hasWorker = options.dataDir !== undefined || command.getOptionValueSource('url') !== 'default';
    const scratch = hasWorker ? undefined : fs.mkdtempSync('.headrace-plan-');
    try {
      await withApi(
        { ...options, dataDir: scratch ?? options.dataDir },
        async (api) => {
          const { writeRate, readRate } = await api<Answer>('POST', ['plan'], { body: { target } });
          show(options, { ...plan({ ...demand, writeRate, readRate }), measured: true }, describe);
        },
        !hasWorker,
      );
    } finally {
      if (scratch !== undefined) fs.rmSync(scratch, { recursive: true, force: true });
    }
  });
}

function decimalSize(bytes: number): string {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${' kMGTP'[power]?.trim()}B`;
}

function describe(answer: Answer): string {
  const { partitions, decidedBy, diskBytes, diskBytesPerBroker, measured } = answer;
  const origin = measured ? 'measured' : 'given';
  const rateRow = (name: string, value: number | undefined): string[] => [
    name,
    value === undefined ? 'not given' : `${decimalSize(value)}/s a partition, ${origin}`,
  ];
  const share = diskBytesPerBroker < diskBytes ? `, or ${decimalSize(diskBytesPerBroker)} a broker` : '';
  const hours = Number((answer.retentionMs / 3_600_000).toFixed(1));
  return [
    table([
      ['Partitions', `${count(partitions)}, decided by ${decidedBy}`],
      ['Tasks', `${count(answer.sourceTasks)} for the source, ${count(answer.sinkTasks)} for each sink`],
      ['Disk', `${decimalSize(diskBytes)} for ${plural(hours, 'hour')}${share}, before compression`],
      rateRow('Writing', answer.writeRate),
      rateRow('Reading', answer.readRate),
    ]),
    ...(measured
      ? [
          "Those are the log's rates. A database or an index is slower: give its rate with --write-rate or --read-rate.",
        ]
      : []),
    ...answer.warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}
