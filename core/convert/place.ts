import { BadRecordError, type ConverterRole, type Schema, type Value } from '../sdk/index.js';
import { describeValue } from './describe.js';

export interface Rules {
  readonly role: ConverterRole;
  readonly numericDecimals?: boolean;
  readonly replaceNull: boolean;
  /** The setting that turns `replaceNull` on, where it is not JsonConverter's. */
  readonly replaceNullWith?: string;
  /** What to do about a null in a required field that has no default. */
  readonly nullCure?: string;
}

/** A spot in a schema, such as `lines[].price`. It is fixed when a codec is built, so no record pays for it. */
export class Place {
  constructor(
    readonly rules: Rules,
    readonly path = '',
  ) {}

  field(name: string): Place {
    return new Place(this.rules, this.path ? `${this.path}.${name}` : name);
  }

  get item(): Place {
    return new Place(this.rules, `${this.path}[]`);
  }

  get key(): Place {
    return new Place(this.rules, `${this.path}[key]`);
  }

  /** The start of a sentence. */
  get subject(): string {
    const { role } = this.rules;
    return this.path ? `Field "${this.path}" of the ${role}` : `The ${role}`;
  }

  /** A key of this converter, as it stands in a connector's config. */
  setting(key: string): string {
    return `${this.rules.role}.converter.${key}`;
  }

  fail(problem: string): never {
    throw new BadRecordError(`${this.subject} ${problem}`);
  }

  mismatch(wanted: string, value: Value): never {
    return this.fail(`is ${describeValue(value)}, but its schema calls for ${wanted}.`);
  }

  /** What stands for a null here: null, or the default where that is asked for. */
  forNull({ optional, defaultValue = null }: Schema): Value {
    if (defaultValue !== null && this.rules.replaceNull) return defaultValue;
    if (optional) return null;
    const { role, replaceNullWith = 'replace.null.with.default=true', nullCure = '' } = this.rules;
    const cure =
      defaultValue === null ? nullCure : `To use its default, set ${role}.converter.${replaceNullWith}.`;
    return this.fail(`is null or missing, but its schema requires it. ${cure}`.trimEnd());
  }

  /** Fails for the first of `names` that the struct's schema lacks. */
  unknownField(names: readonly string[], known: readonly { readonly name: string }[]): never {
    const extra = names.find((name) => !known.some((field) => field.name === name)) ?? '';
    return this.field(extra.slice(0, 200)).fail(
      'is not in the schema, and would be lost. Add it to the schema.',
    );
  }
}
