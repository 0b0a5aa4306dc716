import { boolean, choice, custom, defineConfig, list, type SettingsOf, string } from '../../../sdk/index.js';
import { parseReferences } from './references.js';

const references = { type: 'LIST', parse: parseReferences } as const;

export const spec = defineConfig({
  'delete.tombstone.handling.mode': choice(
    ['tombstone', 'drop', 'rewrite', 'rewrite-with-tombstone', 'delete-to-tombstone'],
    {
      optional: true,
      help: 'What becomes of a delete and its tombstone. The default is tombstone, unless one of the two older keys is set.',
    },
  ),
  'delete.handling.mode': choice(['drop', 'rewrite', 'none'], {
    optional: true,
    help: 'Older key: a delete is dropped, keeps its row with __deleted, or passes with a null value.',
  }),
  'drop.tombstones': boolean({ optional: true, help: 'Older key: whether tombstones are dropped.' }),
  'add.fields': custom(references, {
    optional: true,
    help: 'Fields of the envelope to add to the row, such as op,table,source.ts_ms:changed_at.',
  }),
  'add.fields.prefix': string({
    default: '__',
    mayBeEmpty: true,
    help: 'Put before the name of each added field.',
  }),
  'add.headers': custom(references, { optional: true, help: 'Fields of the envelope to add as headers.' }),
  'add.headers.prefix': string({
    default: '__',
    mayBeEmpty: true,
    help: 'Put before the name of each added header.',
  }),
  'add.source.fields': list({ help: 'Older key: fields of source to add to the row, each after __.' }),
  'operation.header': boolean({ default: false, help: 'Older key: add the operation as a header.' }),
  'route.by.field': string({ optional: true, help: 'A column whose text becomes the topic.' }),
  'drop.fields.header.name': string({ optional: true, help: 'A header that lists columns to leave out.' }),
  'drop.fields.from.key': boolean({ default: false, help: 'Leave those columns out of the key too.' }),
  'drop.fields.keep.schema.compatible': boolean({ default: true, help: 'Leave out only optional columns.' }),
  'replace.null.with.default': boolean({
    default: false,
    help: "Whether a null takes its column's default in a row that gets __deleted.",
  }),
});

export type Settings = SettingsOf<typeof spec>;

export interface Deletes {
  /** `null` keeps the row's schema, and `tombstone` has none. */
  readonly become: 'nothing' | 'null' | 'tombstone' | 'rewritten';
  readonly keepTombstones: boolean;
}

const MODES = {
  tombstone: { become: 'null', keepTombstones: false },
  drop: { become: 'nothing', keepTombstones: false },
  rewrite: { become: 'rewritten', keepTombstones: false },
  'rewrite-with-tombstone': { become: 'rewritten', keepTombstones: true },
  'delete-to-tombstone': { become: 'tombstone', keepTombstones: false },
} as const;
const OLDER_MODES = { drop: 'nothing', rewrite: 'rewritten', none: 'null' } as const;

/** The newer key wins. Where one older key is set, the other has the default of its own time. */
export function deletesOf(settings: Settings, byDefault: keyof typeof MODES): Deletes {
  const {
    'delete.tombstone.handling.mode': mode,
    'delete.handling.mode': older,
    'drop.tombstones': drop,
  } = settings;
  if (mode !== undefined || (older === undefined && drop === undefined)) return MODES[mode ?? byDefault];
  return { become: OLDER_MODES[older ?? 'drop'], keepTombstones: drop === false };
}
