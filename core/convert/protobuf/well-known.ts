export const DECIMAL = 'confluent.type.Decimal';
export const DATE = 'google.type.Date';
export const TIME = 'google.type.TimeOfDay';
export const TIMESTAMP = 'google.protobuf.Timestamp';
export const WRAPPERS_FILE = 'google/protobuf/wrappers.proto';

/** The message and file of each of Connect's logical types. */
export const LOGICAL_MESSAGES = new Map([
  ['org.apache.kafka.connect.data.Decimal', { type: DECIMAL, file: 'confluent/type/decimal.proto' }],
  ['org.apache.kafka.connect.data.Date', { type: DATE, file: 'google/type/date.proto' }],
  ['org.apache.kafka.connect.data.Time', { type: TIME, file: 'google/type/timeofday.proto' }],
  ['org.apache.kafka.connect.data.Timestamp', { type: TIMESTAMP, file: 'google/protobuf/timestamp.proto' }],
]);

/** The wrapper of each scalar, in the order of their file, which message indexes depend on. */
export const WRAPPERS = new Map(
  ['Double', 'Float', 'Int64', 'UInt64', 'Int32', 'UInt32', 'Bool', 'String', 'Bytes'].map((name) => [
    name.toLowerCase(),
    `${name}Value`,
  ]),
);

export function isWrapper(fullName: string): boolean {
  return [...WRAPPERS.values()].some((name) => fullName === `google.protobuf.${name}`);
}

function file(namespace: string, messages: Readonly<Record<string, readonly string[]>>): string {
  const blocks = Object.entries(messages).map(([name, fields]) => {
    const lines = fields.map((field, index) => `  ${field} = ${index + 1};\n`);
    return `message ${name} {\n${lines.join('')}}\n`;
  });
  return `syntax = "proto3";\npackage ${namespace};\n\n${blocks.join('')}`;
}

const int32s = (...names: string[]): string[] => names.map((name) => `int32 ${name}`);

/** Files that a schema may import with no reference. protobufjs has the rest of google/protobuf. */
export const BUILT_IN_FILES = new Map([
  [
    'confluent/type/decimal.proto',
    file('confluent.type', { Decimal: ['bytes value', 'uint32 precision', 'int32 scale'] }),
  ],
  ['google/type/date.proto', file('google.type', { Date: int32s('year', 'month', 'day') })],
  [
    'google/type/timeofday.proto',
    file('google.type', { TimeOfDay: int32s('hours', 'minutes', 'seconds', 'nanos') }),
  ],
  [
    'google/type/money.proto',
    file('google.type', { Money: ['string currency_code', 'int64 units', 'int32 nanos'] }),
  ],
  ['google/type/latlng.proto', file('google.type', { LatLng: ['double latitude', 'double longitude'] })],
  [
    WRAPPERS_FILE,
    file(
      'google.protobuf',
      Object.fromEntries([...WRAPPERS].map(([type, name]) => [name, [`${type} value`]])),
    ),
  ],
]);
