import { Ajv, type AnySchema, type Options } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import formats from 'ajv-formats';
import { RE2JS } from 're2js';
import { messageOf } from '../../sdk/index.js';
import type { Place } from '../place.js';
import { unusableSchema, type SchemaSource } from '../registry/format.js';

/** Patterns come from whoever registered the schema, so they run in linear time. */
function linearPattern(pattern: string): { test(text: string): boolean; toString(): string } {
  const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
  return { test: (text) => compiled.matcher(text).find(), toString: () => pattern };
}

const OPTIONS: Options = {
  strict: false,
  validateSchema: false,
  ownProperties: true,
  logger: false,
  code: { regExp: Object.assign(linearPattern, { code: 'linearPattern' }) },
};

/** Checks JSON text against a registered schema. `cure` ends the error. */
export function buildValidator(
  { text, references }: SchemaSource,
  root: Place,
  cure: string,
): (json: string) => void {
  const parse = (schema: string): AnySchema => JSON.parse(schema) as AnySchema;
  const [, year] = /"\$schema"\s*:\s*"[^"]*\/(2019|2020)-/.exec(text) ?? [];
  const ajv = new (year === '2020' ? Ajv2020 : year === '2019' ? Ajv2019 : Ajv)(OPTIONS);
  formats.default(ajv);
  try {
    for (const reference of references) ajv.addSchema(parse(reference.text), reference.name);
    const validate = ajv.compile(parse(text));
    return (json) => {
      if (validate(JSON.parse(json)) === true) return;
      const { schemaPath = '', message = '' } = validate.errors?.at(-1) ?? {};
      root.fail(`breaks its registered schema at ${schemaPath}: it ${message}. ${cure}`);
    };
  } catch (error) {
    return unusableSchema(root, messageOf(error));
  }
}
