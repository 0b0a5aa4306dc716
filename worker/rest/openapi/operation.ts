import type { Shape } from './schemas.js';

export interface Operation {
  readonly id: string;
  readonly summary: string;
  readonly query?: Readonly<Record<string, Shape>>;
  /** The names in `query` that may not be left out. */
  readonly needs?: readonly string[];
  readonly body?: Shape;
  /** By status; null for an answer with no body. Any other status comes with an Error. */
  readonly answers: Readonly<Record<number, Shape | null>>;
}

/** By method and path, as in `GET /connectors/{name}`. */
export type Operations = Readonly<Record<string, Operation>>;
