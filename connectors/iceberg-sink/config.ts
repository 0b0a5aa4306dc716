import {
  boolean,
  custom,
  defineConfig,
  didYouMean,
  duration,
  family,
  type Problem,
  type SettingsOf,
  splitList,
  string,
  wholeMatch,
} from '../../core/sdk/index.js';
import { catalogConfig } from './catalog/config.js';
import { tableNameProblem } from './catalog/table-name.js';
import { parsePartitionBy, type PartitionTerm } from './table/partition-by.js';
import { propertyProblem, WRITE_PROPERTIES } from './table/properties.js';

function parseTables(text: string): readonly string[] {
  const names = [...new Set(splitList(text))];
  for (const name of names) {
    const problem = tableNameProblem(name);
    if (problem) throw new Error(`"${name}" ${problem}`);
  }
  return names;
}

function readProperty(text: string, name = ''): [string, string] {
  const problem = propertyProblem(name, text);
  if (problem) throw new Error(problem);
  return [name, text];
}

function perTable<T>(suffixes: string, read: (text: string) => T, help: string) {
  const keys = new RegExp(`^iceberg\\.table\\.(.+)\\.(?:${suffixes})$`);
  return family(keys, (text, table = ''): [string, T] => [table, read(text)], { help });
}

const NO_COORDINATOR = 'Each task commits to the table itself, with no coordinator or control topic.';
const APPENDS = 'Rows are only appended.';
const NO_UPSERTS = `${APPENDS} Remove this key, and merge the appended rows with a query engine.`;

export const spec = defineConfig(
  {
    'iceberg.tables': custom(
      { type: 'LIST', parse: parseTables },
      { optional: true, help: 'The tables to write to, each as namespace.table.' },
    ),
    'iceberg.tables.dynamic-enabled': boolean({
      default: false,
      was: ['iceberg.tables.dynamic.enabled'],
      help: 'Write each record to the table that its route field names.',
    }),
    'iceberg.tables.route-field': string({
      optional: true,
      was: ['iceberg.tables.routeField'],
      help: "The field, or dotted path, that chooses a record's tables.",
    }),
    'iceberg.table.<table>.route-regex': perTable(
      'route-regex|routeRegex',
      wholeMatch,
      'The table gets the records whose whole route field matches this.',
    ),
    'iceberg.tables.auto-create-enabled': boolean({
      default: false,
      was: ['iceberg.tables.autoCreateEnabled'],
      help: 'Create a missing table, and its namespace, from the first records.',
    }),
    'iceberg.tables.auto-create-props.<name>': family(
      /^iceberg\.tables\.auto-create-props\.(.+)$/,
      readProperty,
      { help: 'A property of the tables that are created.' },
    ),
    'iceberg.tables.default-partition-by': custom(
      { type: 'LIST', parse: parsePartitionBy },
      { optional: true, help: 'How created tables are partitioned, such as region, day(at), bucket(id, 8).' },
    ),
    'iceberg.table.<table>.partition-by': perTable(
      'partition-by',
      parsePartitionBy,
      'How this table is partitioned, if it is created.',
    ),
    'iceberg.tables.evolve-schema-enabled': boolean({
      default: false,
      was: ['iceberg.tables.evolveSchemaEnabled'],
      help: 'Add, widen and relax columns as the records need.',
    }),
    'iceberg.tables.schema-force-optional': boolean({
      default: false,
      help: "Make every new column optional, whatever the record's schema says.",
    }),
    'iceberg.tables.schema-case-insensitive': boolean({
      default: false,
      help: 'Match fields to columns in any letter case.',
    }),
    'iceberg.tables.write-props.<name>': family(
      new RegExp(`^iceberg\\.tables\\.write-props\\.(${WRITE_PROPERTIES})$`),
      readProperty,
      {
        help: "Overrides a table's property for this connector, such as write.parquet.compression-codec.",
      },
    ),
    'iceberg.tables.default-commit-branch': string({
      default: 'main',
      was: ['iceberg.tables.defaultCommitBranch'],
      help: 'The branch to commit to.',
    }),
    'iceberg.table.<table>.commit-branch': perTable(
      'commit-branch|commitBranch',
      (text) => text,
      'The branch of this table to commit to.',
    ),
    'iceberg.table.<table>.id-columns': perTable(
      'id-columns|idColumns',
      splitList,
      'Columns that this table must have. Rows with the same values are still appended.',
    ),
    'iceberg.tables.default-id-columns': custom(
      { type: 'LIST', parse: splitList },
      {
        optional: true,
        help: 'Columns that each table must have. Rows with the same values are still appended.',
      },
    ),
    'iceberg.control.commit.interval-ms': duration({
      default: 300_000,
      was: ['iceberg.control.commitIntervalMs'],
      help: 'How long after it arrives a record is committed, and so becomes visible.',
    }),
    ...catalogConfig.settings,
  },
  {
    inert: {
      ...catalogConfig.inert,
      'iceberg.tables.write-props.*': "It tunes Iceberg's Java writer, and changes no row.",
      'iceberg.control.*': NO_COORDINATOR,
      'iceberg.kafka.*': NO_COORDINATOR,
      'iceberg.connect.group-id': NO_COORDINATOR,
      'iceberg.coordinator*': NO_COORDINATOR,
    },
    refused: {
      ...catalogConfig.refused,
      'iceberg.tables.cdc-field': { why: NO_UPSERTS },
      'iceberg.tables.cdcField': { why: NO_UPSERTS },
      'iceberg.tables.upsert-mode-enabled': { why: NO_UPSERTS, unless: ['false'] },
      'iceberg.tables.upsertModeEnabled': { why: NO_UPSERTS, unless: ['false'] },
    },
    rules: [
      ...(catalogConfig.rules ?? []),
      function* (settings): Iterable<Problem> {
        const key = 'iceberg.tables';
        const isDynamic = settings['iceberg.tables.dynamic-enabled'];
        if (isDynamic && settings[key]) yield { key, message: `may not be set with ${key}.dynamic-enabled.` };
        if (!isDynamic && !settings[key]?.length)
          yield { key, message: `is required, unless ${key}.dynamic-enabled is true.` };
        if (isDynamic && settings['iceberg.tables.route-field'] === undefined)
          yield { key: `${key}.route-field`, message: `is required with ${key}.dynamic-enabled.` };
      },
      function* (settings): Iterable<Problem> {
        const tables = settings['iceberg.tables'];
        if (!tables || settings['iceberg.tables.route-field'] === undefined) return;
        const routed = settings['iceberg.table.<table>.route-regex'].map(([table]) => table);
        for (const table of tables.filter((name) => !routed.includes(name))) {
          const strays = routed.filter((name) => !tables.includes(name));
          yield {
            key: `iceberg.table.${table}.route-regex`,
            message: `is required with iceberg.tables.route-field, or "${table}" would get no record.${didYouMean(table, strays)}`,
          };
        }
      },
    ],
  },
);

export type Settings = SettingsOf<typeof spec>;

interface TableSettings {
  readonly branch: string;
  readonly partitionBy: readonly PartitionTerm[];
  readonly writeProperties: Record<string, string>;
  readonly idColumns: readonly string[];
}

/** What the keys that can be given for each table say of one. */
export function tableSettings(settings: Settings, table: string): TableSettings {
  const own = <T>(given: readonly (readonly [string, T])[]): T | undefined =>
    given.find(([name]) => name === table)?.[1];
  return {
    branch:
      own(settings['iceberg.table.<table>.commit-branch']) ??
      settings['iceberg.tables.default-commit-branch'],
    partitionBy:
      own(settings['iceberg.table.<table>.partition-by']) ??
      settings['iceberg.tables.default-partition-by'] ??
      [],
    writeProperties: Object.fromEntries(settings['iceberg.tables.write-props.<name>']),
    idColumns:
      own(settings['iceberg.table.<table>.id-columns']) ??
      settings['iceberg.tables.default-id-columns'] ??
      [],
  };
}
