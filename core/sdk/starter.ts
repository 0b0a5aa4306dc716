import type { RawConfig } from './config/spec.js';

/** What `headrace init` is told. */
export interface StarterRequest {
  readonly database: string;
  /** A search server, a lake's folder or another database, as a URL. */
  readonly destination: string;
  /** Begins the names of the connectors, their topics and their variables. Left out, the database's name. */
  readonly name?: string;
  /** Each as `table` or `schema.table`. Empty, all of them. */
  readonly tables: readonly string[];
  /** Poll, though changes could be captured. */
  readonly poll: boolean;
  /** For a URL that holds none. */
  readonly password?: string;
}

/** Configs that run as they are. They hold no secret, only references to variables of the environment. */
export interface Starter {
  readonly connectors: readonly { readonly name: string; readonly config: RawConfig }[];
  readonly workerConfig: RawConfig;
  readonly variables: readonly { readonly name: string; readonly holds: string }[];
  /** Each table, and how it is read or why it is left out. */
  readonly tables: readonly { readonly name: string; readonly included: boolean; readonly how: string }[];
  readonly notes: readonly string[];
}
