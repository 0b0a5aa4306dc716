import type { Codec, Decoded, Encodable, Schema } from './codec/field.js';
import { compileStruct } from './codec/struct.js';
import type { Context } from './context.js';

export type { Context };

export interface ApiDefinition<Request extends Schema, Response extends Schema> {
  readonly key: number;
  readonly name: string;
  /** The first and the last version that are served. */
  readonly versions: readonly [min: number, max: number];
  /** Left out, no version that is served is flexible. */
  readonly flexibleFrom?: number;
  readonly request: Request;
  readonly response: Response;
  /** Served to a client that has not logged in. */
  readonly beforeLogin?: boolean;
  /** May begin while earlier requests of this API on the connection await their responses. All others run alone. */
  readonly pipelined?: boolean;
  /**
   * Puts refusals in the response (see `refusalOf`); anything it throws closes the connection.
   * Null sends no response.
   */
  handle(
    request: Decoded<Request>,
    context: Context,
  ): NoInfer<Encodable<Response> | null | Promise<Encodable<Response> | null>>;
}

export interface ApiVersion<Request extends Schema = Schema, Response extends Schema = Schema> {
  readonly flexible: boolean;
  readonly request: Codec<Decoded<Request>, Encodable<Request>>;
  readonly response: Codec<Decoded<Response>, Encodable<Response>>;
}

/** An API as the server sees it: what `request` reads is for `handle`, and what that returns is for `response`. */
export interface Api extends Omit<ApiDefinition<Schema, Schema>, 'handle'> {
  handle(request: unknown, context: Context): unknown;
  at(version: number): { flexible: boolean; request: Codec<unknown>; response: Codec<unknown> } | undefined;
}

export interface TypedApi<Request extends Schema, Response extends Schema> extends ApiDefinition<
  Request,
  Response
> {
  /** Undefined for a version that is not served. */
  at(version: number): ApiVersion<Request, Response> | undefined;
}

export function defineApi<Request extends Schema, Response extends Schema>(
  definition: ApiDefinition<Request, Response>,
): TypedApi<Request, Response> {
  const { versions, flexibleFrom = Infinity, request, response } = definition;
  const compiled: ApiVersion<Request, Response>[] = [];
  const compile = (version: number): ApiVersion<Request, Response> => {
    const dialect = { version, flexible: version >= flexibleFrom };
    return {
      flexible: dialect.flexible,
      request: compileStruct(request, dialect),
      response: compileStruct(response, dialect),
    };
  };
  return {
    ...definition,
    at: (version) =>
      version < versions[0] || version > versions[1] ? undefined : (compiled[version] ??= compile(version)),
  };
}
