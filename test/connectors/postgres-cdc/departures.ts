import type { Departure, Difference } from '../../support/debezium.ts';

const valueOf = (columns: string) => (difference: Difference) =>
  new RegExp(`^value\\.payload\\.(before|after)\\.(${columns})(\\.|$)`).test(difference.path);
const schemaOf = (path: string) => (difference: Difference) =>
  new RegExp(`^value\\.schema\\.(before|after)\\.(${path})$`).test(difference.path);
const inSnapshot = ({ record }: Difference) => record?.value?.payload.op === 'r';
const under =
  (config: string) =>
  ({ topic }: Difference) =>
    topic.startsWith(`${config}.`);
const oursIs =
  (text: RegExp) =>
  ({ headrace }: Difference) =>
    text.test(headrace);
const theirsIs =
  (text: RegExp) =>
  ({ debezium }: Difference) =>
    text.test(debezium);
const at = (path: RegExp) => (difference: Difference) => path.test(difference.path);

function isReordered({ debezium = '0', headrace = '0' }: Difference): boolean {
  const sorted = (text) =>
    [JSON.parse(text)]
      .flat()
      .map((item) => JSON.stringify(item))
      .sort()
      .join();
  return sorted(debezium) === sorted(headrace);
}

const departure = (why: string, ...tests): Departure => ({
  why,
  covers: (difference) => tests.every((test) => test(difference)),
});

export const DEPARTURES = [
  departure(
    'Each connector has its own slot, and so its own snapshot',
    inSnapshot,
    at(/^value\.payload\.source\.(lsn|txId|sequence)$/),
  ),
  departure(
    'Debezium leaves source.snapshot to its default, which its converter fills in',
    at(/source\.snapshot$/),
    theirsIs(/^null$/),
    oursIs(/^"false"$/),
  ),
  departure(
    "The order of a map is Java's hash order",
    at(/sparsevec\.vector$|data_collections$/),
    isReordered,
  ),
  departure(
    "Debezium counts messages under a Java object's address",
    at(/data_collections$/),
    theirsIs(/LogicalDecodingMessageId@/),
  ),

  departure('A default is not cut at a quote', schemaOf('quoted.default'), oursIs(/^"it's"$/)),
  departure(
    'include.schema.comments is honoured',
    under('shaped'),
    schemaOf('bio.doc'),
    oursIs(/About them/),
  ),
  departure(
    'An unbounded numeric has the same length and scale in a snapshot as in the stream',
    inSnapshot,
    schemaOf('unbounded.*column.(length|scale)'),
  ),
  departure(
    'A snapshot gives the same early and infinite dates as the stream',
    inSnapshot,
    valueOf('date|date_end|far_timestamp|timestamptz0'),
  ),
  departure('Money does not pass through a double', inSnapshot, valueOf('money')),
  departure('Nor does an interval', valueOf('long_interval'), oursIs(/001$/)),
  departure('An array of times keeps its microseconds', valueOf('times'), oursIs(/789012/)),
  departure('The end of a day is not its start', under('strings'), valueOf('time'), oursIs(/^"24:00:00Z"$/)),
  departure(
    'Nanoseconds do not wrap around',
    under('nanos'),
    valueOf('timestamp3?_end|far_timestamp'),
    oursIs(/^(null|-?92233720368\d{8})$/),
  ),
  departure('A name is carried in the stream too', valueOf('name'), theirsIs(/^null$/)),
  departure(
    'An array of several dimensions is null, with a warning, and not a list of nulls',
    valueOf('grid'),
    oursIs(/^null$/),
  ),
  departure('include.unknown.datatypes leaves no array out', at(/\.intervals$/), theirsIs(/^undefined$/)),
  departure("An unknown type is the server's text, not the driver's", valueOf('box|boxes')),
];
