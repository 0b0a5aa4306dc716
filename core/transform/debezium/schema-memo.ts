import type { Schema } from '../../sdk/index.js';

/** Descriptions come from records, so both their number and their length are bounded. */
const MAX_SIZE = 1_000_000;
const ENTRY_SIZE = 1000;

/** Gives one schema object for each description, so that what is derived from it is used again. */
export class SchemaMemo<S extends Schema = Schema> {
  readonly #schemas = new Map<string, S>();
  #size = 0;

  get(description: string, make: () => S): S {
    let schema = this.#schemas.get(description);
    if (schema === undefined) {
      if (this.#size >= MAX_SIZE) {
        this.#schemas.clear();
        this.#size = 0;
      }
      this.#schemas.set(description, (schema = make()));
      this.#size += ENTRY_SIZE + description.length;
    }
    return schema;
  }
}
