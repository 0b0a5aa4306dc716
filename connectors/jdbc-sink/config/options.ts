import { boolean, string, type ValuesOf } from '../../../core/sdk/index.js';
import { changeSettings } from '../../change-event/settings.js';
import { addressOf, type ConnectionSettings, zoneOf } from '../../sql/connection-settings.js';
import type { TimeZone } from '../../sql/time-zone.js';
import type { DatabaseAddress } from '../../sql/url.js';

export type KeyMode = 'none' | 'kafka' | 'record_key' | 'record_value' | 'record_header';

/** What the sink does, whichever class's keys asked for it. */
export interface Options {
  readonly address: DatabaseAddress;
  readonly zone: TimeZone;
  readonly mode: 'insert' | 'upsert' | 'update';
  readonly keyMode: KeyMode;
  readonly keyFields: readonly string[];
  readonly deletes: boolean;
  readonly truncates: boolean;
  /** Whether a tombstone is passed over where deletes are off. Otherwise it is a bad record. */
  readonly skipsTombstones: boolean;
  readonly creates: boolean;
  readonly evolves: boolean;
  /** Whether names keep their letter case in a database that folds those that are not quoted. */
  readonly keepsCase: boolean;
  readonly statementRows: number;
  /** Whether the database's reason for refusing a row is left out. */
  readonly hidesReasons: boolean;
  readonly fillsDefaults: boolean;
  /** Whole numbers in these fields are timestamps. */
  readonly timestampFields: { readonly names: readonly string[]; readonly unit: 'micros' | 'nanos' };
  /** The column for a value that is one string. */
  readonly stringColumn: string | undefined;
  readonly placeholder: string;
  readonly offsetsTable: string | undefined;
  /** The dotted parts of a topic's table name. `${source.…}` is still to be filled in. */
  tableOf(topic: string): readonly string[];
  keepsField(topic: string, field: string): boolean;
  /** What messages call the settings. */
  readonly keys: Readonly<Record<'table' | 'keyMode' | 'keyFields' | 'create' | 'evolve' | 'fields', string>>;
}

export const RETRIED = 'The worker retries a transient failure without end.';
export const NO_JAVA = 'Java classes cannot be loaded.';

/** The keys that both classes have under one name. */
export const sharedSettings = {
  'delete.enabled': boolean({
    default: false,
    help: 'Whether a tombstone, or a change event for a delete, deletes the row with its key.',
  }),
  'truncate.enabled': boolean({
    default: false,
    help: 'Whether a change event for a truncate deletes every row of the table.',
  }),
  'exactly.once': boolean({
    default: false,
    help: 'Whether offsets are kept in the database, in the same transaction as the rows, so that no record is written twice.',
  }),
  'offsets.table.name': string({
    default: 'headrace_offsets',
    help: 'The table in which exactly.once keeps offsets. It is created if it is missing, and connectors may share it.',
  }),
  'cdc.unavailable.value.placeholder': changeSettings['cdc.unavailable.value.placeholder'],
};

export const sharedInert = { 'cdc.mode': 'This sink recognises change events by their shape.' };

export function sharedOptions(
  settings: ConnectionSettings & ValuesOf<typeof sharedSettings>,
): Pick<Options, 'address' | 'zone' | 'deletes' | 'truncates' | 'placeholder' | 'offsetsTable'> {
  return {
    address: addressOf(settings),
    zone: zoneOf(settings),
    deletes: settings['delete.enabled'],
    truncates: settings['truncate.enabled'],
    placeholder: settings['cdc.unavailable.value.placeholder'],
    offsetsTable: settings['exactly.once'] ? settings['offsets.table.name'] : undefined,
  };
}
