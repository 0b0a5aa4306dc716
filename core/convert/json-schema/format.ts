import { messageOf, stringifyJson, type Logger, type Schema } from '../../sdk/index.js';
import type { Encoder } from '../binary/structs.js';
import { buildDecoder } from '../json/decoder.js';
import { parseDocument } from '../json/document.js';
import { buildEncoder } from '../json/encoder.js';
import { escapeAsKafka } from '../json/strings.js';
import type { Place } from '../place.js';
import { unusableSchema, type Format, type SchemaSource } from '../registry/format.js';
import { textOf } from '../registry/json-members.js';
import { withTraits } from '../registry/traits.js';
import { Slab } from '../slab.js';
import { decoderDialect, encoderDialect } from './dialect.js';
import { jsonSchemaOf } from './from-connect.js';
import { parseDocuments, type Documents } from './references.js';
import { connectSchemaOf, NoConnectForm } from './to-connect.js';
import { buildValidator } from './validator.js';

export interface JsonSchemaOptions {
  readonly openObjects: boolean;
  readonly optionalUnlessRequired: boolean;
  readonly validate: boolean;
}

export function jsonSchemaFormat(options: JsonSchemaOptions, root: Place, log: Logger): Format {
  const scratch = new Slab();
  const validation = root.setting('json.fail.invalid.schema');

  function parse(source: SchemaSource): Documents {
    try {
      return parseDocuments(source);
    } catch (error) {
      return unusableSchema(root, messageOf(error));
    }
  }

  function schemaOf(documents: Documents): Schema | undefined {
    try {
      return connectSchemaOf(documents, options.optionalUnlessRequired, root);
    } catch (error) {
      if (!(error instanceof NoConnectForm)) throw error;
      if (stringifyJson(documents.top) !== '{}')
        log.warnOnce(
          root.setting('no form'),
          `${root.subject} is passed on with no schema, since its schema ${error.message}.`,
        );
      return undefined;
    }
  }

  return {
    type: 'JSON',
    isTombstone: (schema) => schema === null,

    translate: (schema) => ({
      text: stringifyJson(schema ? jsonSchemaOf(schema, options.openObjects, root) : {}),
      recordName: schema?.name,
    }),

    encoder(schema, target, { chosenBy, strict }): Encoder {
      const encode: ReturnType<typeof buildEncoder> = schema
        ? buildEncoder(schema, root, encoderDialect)
        : (out, value) => out.text(escapeAsKafka(stringifyJson(value), root));
      if (!options.validate && !(chosenBy && strict)) return encode;
      const cure = chosenBy
        ? `That schema was chosen by ${chosenBy}: register a version that fits the record.`
        : `Decimals are numbers only with ${root.setting('decimal.format')}=NUMERIC. To skip this check, unset ${validation}.`;
      const validate = buildValidator(target, root, cure);
      return (out, value) => {
        scratch.rewind();
        encode(scratch, value);
        const json = scratch.finish();
        validate(json.toString());
        out.bytes(json);
      };
    },

    read(source) {
      const documents = parse(source);
      const validate = options.validate
        ? buildValidator(source, root, `To skip this check, unset ${validation}.`)
        : undefined;
      return {
        recordName: textOf(documents.top, 'title'),
        decoder(version) {
          const found = schemaOf(documents);
          const schema = found ? withTraits(found, { version: found.version ?? version }) : null;
          const decode = schema && buildDecoder(schema, root, decoderDialect);
          return (bytes, start) => {
            const json = parseDocument(bytes.subarray(start), root);
            validate?.(stringifyJson(json));
            try {
              return { schema, value: decode ? decode(json) : json };
            } catch (error) {
              if (error instanceof RangeError) return root.fail(`is past a limit: ${error.message}.`);
              throw error;
            }
          };
        },
      };
    },
  };
}
