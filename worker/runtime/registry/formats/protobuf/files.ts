import { createRequire } from 'node:module';
import protobufjs, {
  type INamespace,
  type Namespace,
  type ReflectionObject,
  type Root,
  type Type,
} from 'protobufjs';
import { dependenciesOf, type Source } from '../format.js';

const require = createRequire(import.meta.url);

/** The files of Google's that protobufjs keeps outside its `common`. */
const BUNDLED = /^google\/protobuf\/(api|descriptor|source_context|type)\.proto$/;
const IMPORTED_BY_BUNDLED = new Map([
  ['api', ['source_context', 'type']],
  ['type', ['any', 'source_context']],
]);

const MAX_FIELD_NUMBER = 2 ** 29 - 1;

/** Confluent's registry knows these without a reference. Their types are compared by name, so the names are enough. */
const KNOWN_BY_NAME = new Map<string, string>([
  ['confluent/meta.proto', 'package confluent; message Meta {}'],
  ['confluent/type/decimal.proto', 'package confluent.type; message Decimal {}'],
  [
    'google/type/calendar_period.proto',
    'package google.type; enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; }',
  ],
  ['google/type/dayofweek.proto', 'package google.type; enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; }'],
  ['google/type/month.proto', 'package google.type; enum Month { MONTH_UNSPECIFIED = 0; }'],
  ['google/type/datetime.proto', 'package google.type; message DateTime {} message TimeZone {}'],
  ...Object.entries({
    color: 'Color',
    date: 'Date',
    decimal: 'Decimal',
    expr: 'Expr',
    fraction: 'Fraction',
    interval: 'Interval',
    latlng: 'LatLng',
    money: 'Money',
    phone_number: 'PhoneNumber',
    postal_address: 'PostalAddress',
    quaternion: 'Quaternion',
    timeofday: 'TimeOfDay',
  }).map(([file, name]) => [`google/type/${file}.proto`, `package google.type; message ${name} {}`] as const),
]);

export interface ProtoFile {
  readonly text: string;
  readonly package: string;
  /** What the file itself declares, with types resolved. */
  readonly declared: readonly ReflectionObject[];
  /** The full names of the types that come with the registry. */
  readonly builtIn: ReadonlySet<string>;
}

/** Every declaration in a namespace, at any depth. */
function declarationsIn(namespace: Namespace): ReflectionObject[] {
  return namespace.nestedArray.flatMap((each) =>
    each instanceof protobufjs.Namespace ? [each, ...declarationsIn(each)] : each,
  );
}

/** Reads a file and all that it imports. An import is a reference or a built-in file: nothing is ever opened by name. */
export function parseProto(source: Source): ProtoFile {
  if (/^[\w+/]{8,}={0,2}$/.test(source.text)) {
    throw new Error('it looks like a descriptor in base64. Send the text of the .proto file');
  }
  const files = [...dependenciesOf(source), source].map((file) => ({ file, alone: read(file.text) }));
  const root = new protobufjs.Root();
  const wanted = files.flatMap(({ file, alone }) =>
    importsOf(alone).filter((name) => !file.references.some((reference) => reference.name === name)),
  );
  const given = new Set(files.flatMap(({ file }) => file.references.map(({ name }) => name)));
  for (const name of new Set(wanted)) if (!given.has(name)) addBuiltIn(root, name);
  const builtIn = new Set(declarationsIn(root).map(({ fullName }) => fullName));
  for (const text of new Set(files.map(({ file }) => file.text))) read(text, root);
  root.resolveAll();

  const alone = files.at(-1)?.alone ?? read(source.text);
  for (const each of declarationsIn(alone.root)) if (each instanceof protobufjs.Type) checkNumbers(each);
  const names = new Set(declarationsIn(alone.root).map(({ fullName }) => fullName));
  return {
    text: source.text,
    package: alone.package ?? '',
    declared: declarationsIn(root).filter(({ fullName }) => names.has(fullName)),
    builtIn,
  };
}

function read(text: string, root = new protobufjs.Root()): protobufjs.IParserResult {
  return protobufjs.parse(text, root, { keepCase: true });
}

function checkNumbers({ name: message, fieldsArray }: Type): void {
  for (const { id, name } of fieldsArray) {
    if (id >= 1 && id <= MAX_FIELD_NUMBER && (id < 19_000 || id > 19_999)) continue;
    throw new Error(
      `${message}.${name} has the number ${id}. Use 1 to ${MAX_FIELD_NUMBER}, but not 19000 to 19999`,
    );
  }
}

function importsOf({ imports = [], weakImports = [] }: protobufjs.IParserResult): string[] {
  return [...imports, ...weakImports];
}

function addBuiltIn(root: Root, name: string): void {
  const stub = KNOWN_BY_NAME.get(name);
  if (stub) return void read(`syntax = "proto3"; ${stub}`, root);
  const bundled = BUNDLED.exec(name)?.[1];
  const json = bundled
    ? (require(`protobufjs/google/protobuf/${bundled}.json`) as INamespace)
    : name.startsWith('google/protobuf/') && protobufjs.common.get(name);
  if (!json) throw new Error(`it imports "${name}", and no reference has that name`);
  for (const file of IMPORTED_BY_BUNDLED.get(bundled ?? '') ?? [])
    addBuiltIn(root, `google/protobuf/${file}.proto`);
  const target = root.define('google.protobuf');
  const { nested = {} } = new protobufjs.Root()
    .addJSON(json.nested ?? {})
    .define('google.protobuf')
    .toJSON();
  target.addJSON(Object.fromEntries(Object.entries(nested).filter(([type]) => !target.get(type))));
}
