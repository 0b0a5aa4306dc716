import {
  BadRecordError,
  isStruct,
  parseJson,
  perSchema,
  type Schema,
  type Value,
} from '../../../core/sdk/index.js';
import { converterOf } from './convert.js';
import type { FormatFactory, Row } from './format.js';
import { compact, valuesFrom } from './json-text.js';
import type { SchemaSettings } from './settings.js';
import { type Generation, givenShape, rowOf, type Shape, shapeGenerator, spellingOf } from './shape.js';

const TEXT: Schema = { type: 'string' };
const ONE_A_LINE = ' Each line must be one whole value, with no comma after it, comment or NaN.';
const MAX_GENERATED_FIELDS = 1000;

function parse(text: string, advice = ''): Value {
  try {
    return parseJson(text);
  } catch (error) {
    // A SyntaxError quotes the text, which belongs in the dead letter and not in the log.
    throw new BadRecordError(
      error instanceof RangeError ? `${error.message}.` : `it is not valid JSON.${advice}`,
    );
  }
}

function typedRows(settings: SchemaSettings): (shape: Shape, json: Value, line: number) => Row {
  const converter = perSchema((schema) => converterOf(schema, spellingOf(settings)));
  return (shape, json, line) => {
    const value = isStruct(json) ? converter(shape.valueSchema)(json) : undefined;
    if (!isStruct(value)) throw new BadRecordError('it is not a JSON object.');
    return rowOf(shape, value, line);
  };
}

/** One value a line, typed by value.schema or else with no schema. */
export function jsonLines(settings: SchemaSettings): FormatFactory {
  const [shape, typed] = [givenShape(settings), typedRows(settings)];
  return () => ({
    parse(text, { first: line }) {
      if (text.trim() === '') return [];
      const value = parse(text, ONE_A_LINE);
      return [
        shape ? typed(shape, value, line) : { key: null, keySchema: null, value, valueSchema: null, line },
      ];
    },
  });
}

/** Values one after another, however they are spread over lines, each as its text. */
export const jsonTexts: FormatFactory = (file) => ({
  parse(first, lines) {
    const texts = valuesFrom(first, lines, file);
    if (texts === 'unfinished') return texts;
    for (const text of texts) parse(text);
    return texts.map((text) => ({
      key: null,
      keySchema: null,
      value: compact(text),
      valueSchema: TEXT,
      line: lines.last,
    }));
  },
});

/** Objects one after another or in an array. A generated schema gains each new field as it appears. */
export function jsonObjects(settings: SchemaSettings, generation: Generation): FormatFactory {
  const [given, generate, typed] = [givenShape(settings), shapeGenerator(generation), typedRows(settings)];
  return (file, layout) => {
    const stored = parseJson(layout ?? '[]');
    let names = new Set(Array.isArray(stored) ? stored.filter((name) => typeof name === 'string') : []);
    let generated = generate([...names]);
    const shapeFor = (json: Value): Shape => {
      if (!isStruct(json) || Object.keys(json).every((name) => names.has(name))) return generated;
      const all = new Set([...names, ...Object.keys(json)]);
      if (all.size > MAX_GENERATED_FIELDS) {
        throw new BadRecordError(
          `it brings the file's fields to over ${MAX_GENERATED_FIELDS}. Give value.schema.`,
        );
      }
      names = all;
      return (generated = generate([...names]));
    };
    return {
      get layout() {
        return given ? undefined : JSON.stringify([...names]);
      },
      parse(first, lines) {
        const texts = valuesFrom(first, lines, file);
        if (texts === 'unfinished') return texts;
        return texts
          .flatMap((text) => parse(text))
          .map((json) => typed(given ?? shapeFor(json), json, lines.last));
      },
    };
  };
}
