const REGISTRY = "Its topics are in Apicurio's own wire format, unless it ran with as-confluent=true.";

/** Classes that people use with Kafka Connect and that are not here, by how their names start. The first match decides. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^io\.apicurio\..*Avro/, `Use io.confluent.connect.avro.AvroConverter. ${REGISTRY}`],
  [/^io\.apicurio\..*Protobuf/, `Use io.confluent.connect.protobuf.ProtobufConverter. ${REGISTRY}`],
  [/^io\.apicurio\./, `Use io.confluent.connect.json.JsonSchemaConverter. ${REGISTRY}`],
  [
    /^com\.amazonaws\.services\.schemaregistry\./,
    "Use io.confluent.connect.avro.AvroConverter, which cannot read topics in Glue's wire format.",
  ],
  [/^com\.blueapron\./, 'Use io.confluent.connect.protobuf.ProtobufConverter.'],
  [
    /^io\.streamthoughts\.kafka\.connect\.filepulse\./,
    'Use FileStreamSource to follow a file, folder or glob (format=lines, json or csv), or SpoolDirCsvSourceConnector and its siblings to read whole files and then move or delete them.',
  ],
  [
    /^com\.github\.jcustenborder\.kafka\.connect\.spooldir\./,
    "SpoolDir's Csv, Json, SchemaLessJson, LineDelimited and BinaryFile classes are here. To read an extended log, use SpoolDirLineDelimitedSourceConnector.",
  ],
  [
    /^(org\.apache\.kafka\.connect\.mirror|io\.confluent\.connect\.replicator)\./,
    "Run it on Kafka Connect, with the worker's Kafka port as one of its clusters.",
  ],
  [
    /^com\.github\.jcustenborder\.kafka\.connect\.transform\.common\.TimestampNowField/,
    "To add the record's own timestamp, use InsertField$Value with timestamp.field.",
  ],
  [
    /^com\.github\.jcustenborder\.kafka\.connect\.transform\.common\.ChangeTopicCase/,
    'To rename a topic, use RegexRouter.',
  ],
  [
    /^io\.debezium\.connector\.(sqlserver|oracle|mongodb|db2|cassandra|vitess|spanner|informix)\./,
    'Changes are captured only from PostgreSQL, MySQL and MariaDB.',
  ],
];

/** What to use in place of a class that is known and absent. */
export function replacementFor(className: string): string | undefined {
  return ADVICE.find(([pattern]) => pattern.test(className))?.[1];
}
