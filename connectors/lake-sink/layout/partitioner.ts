import {
  BadRecordError,
  DAY_MS,
  Decimal,
  didYouMean,
  type Logger,
  offsetOfLocal,
  parseZone,
  perName,
  type SinkRecord,
  toText,
} from '../../../core/sdk/index.js';
import type { Settings } from '../config.js';
import { FieldPath } from './field-path.js';
import { asFolderValue, asVisible, folderProblem } from './names.js';
import { timePrinter } from './time-format.js';

/** A record's folder inside its topic's. `time` is what timestamp.extractor gave. Throws a BadRecordError. */
export type Partitioner = (record: SinkRecord, time: number) => string;

const DAILY = "'year'=YYYY/'month'=MM/'day'=dd";
const MAX_REMEMBERED_SPANS = 10_000;
/** The years 1 to 9999. A time outside them is in another unit than milliseconds, or is a stand-in for infinity. */
const [FIRST_TIME, END_TIME] = [-62_135_596_800_000, 253_402_300_800_000];

export function usesTime(settings: Settings): boolean {
  return !/^(?:Default|Field)Partitioner$/.test(settings['partitioner.class']);
}

export function partitioner(settings: Settings, log: Logger): Partitioner {
  warnOfUnusedKeys(settings, log);
  const affix = settings['s3.schema.partition.affix.type'];
  const name = settings['partitioner.class'];
  const levels: Partitioner[] = [];
  if (affix === 'PREFIX') levels.push(bySchemaName);
  if (name === 'DefaultPartitioner') levels.push(byPartition());
  if (name.startsWith('Field'))
    levels.push(...settings['partition.field.name'].map((field) => byField(field, settings, log)));
  if (usesTime(settings)) levels.push(byTime(settings));
  if (affix === 'SUFFIX') levels.push(bySchemaName);

  const folderOf = levels.reduce(
    (above, below) => (record, time) => `${above(record, time)}/${below(record, time)}`,
  );
  const problemOf = perName(folderProblem);
  const tombstones = settings['tombstone.encoded.partition'];
  let checked = '';
  return (record, time) => {
    if (record.value === null) return tombstones;
    const folder = folderOf(record, time);
    const problem = folder === checked ? undefined : problemOf(folder);
    if (problem) throw new BadRecordError(`${problem} Partition by a shorter field (partition.field.name).`);
    return (checked = folder);
  };
}

function byPartition(): Partitioner {
  const folders: string[] = [];
  return ({ origin: { partition } }) => (folders[partition] ??= `partition=${partition}`);
}

function bySchemaName({ valueSchema }: SinkRecord): string {
  return `schema_name=${asFolderValue(valueSchema?.name ?? 'null')}`;
}

function byField(name: string, settings: Settings, log: Logger): Partitioner {
  const field = new FieldPath(name);
  const label = settings['partition.field.format.path'] ? `${asFolderValue(name)}=` : undefined;
  const folderOf = perName((text) => (label ? label + asFolderValue(text) : asVisible(asFolderValue(text))));
  // The row of a delete may have nothing but its key.
  const mayLack = settings['cdc.mode'] === 'apply';
  const absent = `Some records have no field "${name}", and go to the folder ${folderOf('null')} (partition.field.name).`;

  return ({ value: row, valueSchema }) => {
    const schema = valueSchema && field.schemaIn(valueSchema);
    if (schema === undefined && !mayLack) {
      const names = valueSchema?.type === 'struct' ? valueSchema.fields.map((each) => each.name) : [];
      throw new BadRecordError(
        `the value has no field "${name}".${didYouMean(name, names)} (partition.field.name)`,
      );
    }
    const value = field.valueIn(row);
    if (value === undefined) log.warnOnce(absent, absent);
    else if (typeof value === 'object' && value !== null && !(value instanceof Decimal)) {
      throw new BadRecordError(
        `field "${name}" cannot name a folder: it must be text, a number or a boolean (partition.field.name).`,
      );
    }
    return folderOf(toText(schema ?? null, value ?? null));
  };
}

function spanOf(settings: Settings): [duration: number, pattern: string] {
  const name = settings['partitioner.class'];
  if (name === 'DailyPartitioner') return [DAY_MS, DAILY];
  if (name === 'HourlyPartitioner') return [DAY_MS / 24, `${DAILY}/'hour'=HH`];
  return [settings['partition.duration.ms'], settings['path.format'] ?? ''];
}

/** Spans are counted on the zone's clocks, so a day starts at its midnight, and an hour that repeats has one folder. */
function byTime(settings: Settings): Partitioner {
  const [duration, pattern] = spanOf(settings);
  const zone = parseZone(settings.timezone);
  const print = timePrinter(pattern, zone, settings.locale);
  const folders = new Map<number, string>();
  return (_, time) => {
    if (time < FIRST_TIME || time >= END_TIME) {
      throw new BadRecordError(
        `the time ${time} is outside the years 1 to 9999. A number with no type must be epoch milliseconds (timestamp.extractor).`,
      );
    }
    const start = Math.floor((time + zone.offsetAt(Math.floor(time / 1000)) * 1000) / duration) * duration;
    let folder = folders.get(start);
    if (folder === undefined) {
      if (folders.size >= MAX_REMEMBERED_SPANS) folders.clear();
      folders.set(start, (folder = print(start - offsetOfLocal(zone, Math.floor(start / 1000)) * 1000)));
    }
    return folder;
  };
}

function warnOfUnusedKeys(settings: Settings, log: Logger): void {
  const name = settings['partitioner.class'];
  const unused = {
    'partition.field.name': !name.startsWith('Field') && settings['partition.field.name'].length > 0,
    'partition.duration.ms': !name.includes('TimeBased') && settings['partition.duration.ms'] > 0,
    'path.format': !name.includes('TimeBased') && settings['path.format'] !== undefined,
  };
  for (const [key, isUnused] of Object.entries(unused))
    if (isUnused) log.warnOnce(key, `${key} has no effect: ${name} does not use it (partitioner.class).`);
}
