import { Decimal, isStruct, type Struct, type Value } from '../../core/sdk/index.js';
import { fieldMapping } from './mapping.js';
import { textAt } from './reply.js';

const MAX_FIELDS = 1000;
const WHOLE_TYPE = /^(?:long|integer|short|byte|unsigned_long)$/;

/**
 * The fields of plain JSON that have held a fraction. A server that has guessed `long` from an earlier value takes
 * such a document without a word, and searches 1.5 as 1.
 */
export class Fractions {
  readonly #seen = new Set<string>();
  #unchecked: string[] = [];

  get hasNews(): boolean {
    return this.#unchecked.length > 0;
  }

  note(value: Value, parent = '', name = ''): void {
    if (typeof value === 'number' ? !Number.isInteger(value) : value instanceof Decimal && value.scale > 0) {
      const field = parent + name;
      if (this.#seen.size >= MAX_FIELDS || this.#seen.has(field)) return;
      this.#seen.add(field);
      this.#unchecked.push(field);
    } else if (Array.isArray(value)) {
      for (const item of value) this.note(item, parent, name);
    } else if (isStruct(value)) {
      const path = name && `${parent}${name}.`;
      for (const member in value) this.note(value[member] ?? null, path, member);
    }
  }

  /** Those noted since the last call that `mapping` has as whole numbers. */
  cutBy(mapping: Struct): string[] {
    const fields = this.#unchecked;
    this.#unchecked = [];
    return fields.filter((field) => WHOLE_TYPE.test(textAt(fieldMapping(mapping, field), 'type')));
  }
}
