import { messageOf, type Logger, type Schema, type SchemaAndValue } from '../../sdk/index.js';
import { BinaryReader, malformed } from '../binary/reader.js';
import type { Place } from '../place.js';
import { recursionNotice, unusableSchema, type Format } from '../registry/format.js';
import { simpleName } from '../registry/names.js';
import { withTraits } from '../registry/traits.js';
import { buildDecoder } from './decoder.js';
import { bodyEncoder } from './encoder.js';
import { protoFileOf } from './from-connect.js';
import { parseMessages, type Located } from './messages.js';
import type { ProtobufOptions } from './options.js';
import { connectSchemaOf, wrappedField } from './to-connect.js';

export function protobufFormat(options: ProtobufOptions, root: Place, log: Logger): Format {
  function parsing<T>(parse: () => T): T {
    try {
      return parse();
    } catch (error) {
      return unusableSchema(root, messageOf(error));
    }
  }

  const firstOf = (messages: readonly Located[]): Located =>
    messages[0] ?? unusableSchema(root, 'it has no message');

  function messageReader(
    located: Located,
    version: number | undefined,
  ): (input: BinaryReader) => SchemaAndValue {
    const message = parsing(located.message);
    const found = connectSchemaOf(message, options, root);
    if (!found) log.warnOnce(root.setting('recursive'), recursionNotice(root));
    const schema: Schema | null = found ? withTraits(found, { version }) : null;
    const decode = buildDecoder(message, options, root, log);
    const isWrapped = options.unwrapRoot && wrappedField(message) !== undefined;
    return (input) => {
      const struct = decode(input, 0);
      return { schema, value: isWrapped ? (struct.value ?? null) : struct };
    };
  }

  return {
    type: 'PROTOBUF',
    isTombstone: () => true,
    translate: (schema) => protoFileOf(schema, options, root),

    encoder(schema, target, fit) {
      const messages = parsing(() => parseMessages(target));
      const { recordName = '' } = protoFileOf(schema, options, root);
      const { indexes, message } =
        messages.find(({ fullName }) => fullName === recordName) ??
        messages.find(({ fullName }) => simpleName(fullName) === simpleName(recordName)) ??
        firstOf(messages);
      const write = bodyEncoder(schema ?? root.fail('has no schema.'), parsing(message), root, {
        options,
        fit,
        log,
      });
      // The first message is so common that an empty list stands for it.
      const path = indexes.join() === '0' ? [] : indexes;
      return (out, value) => {
        out.zigzag(path.length);
        for (const index of path) out.zigzag(index);
        write(out, value);
      };
    },

    read(source) {
      const messages = parsing(() => parseMessages(source));
      const first = firstOf(messages);
      const byPath = new Map(messages.map((located) => [located.indexes.join(), located]));
      const deepest = messages.reduce((most, { indexes }) => Math.max(most, indexes.length), 0);
      return {
        recordName: first.fullName,
        decoder(version) {
          const readers = new Map<Located, (input: BinaryReader) => SchemaAndValue>();
          return (bytes, start) => {
            const input = new BinaryReader(bytes, start);
            const located = locate(input, byPath, deepest) ?? first;
            const read = readers.get(located) ?? messageReader(located, version);
            readers.set(located, read);
            return read(input);
          };
        },
      };
    },
  };
}

/**
 * Reads which message of the file follows. Undefined means the first. Some JavaScript clients leave the indexes
 * out; a field's tag then reads as a count that is negative or at least four, deeper than nearly any file nests.
 */
function locate(
  input: BinaryReader,
  byPath: ReadonlyMap<string, Located>,
  deepest: number,
): Located | undefined {
  const start = input.at;
  const count = input.left > 0 ? input.zigzag() : 0;
  if (count === 0) return undefined;
  if (count < 0 || count > Math.max(3, deepest)) return void (input.at = start);
  const path = Array.from({ length: Number(count) }, () => input.zigzag()).join();
  return byPath.get(path) ?? malformed(`names the message at [${path}], which the schema lacks`);
}
