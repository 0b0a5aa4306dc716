/** A call of the schema registry's REST API. */
export interface RegistryRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  /** From the registry's root, percent-encoded, with any query: `/subjects/orders-value/versions?normalize=true`. */
  readonly path: string;
  /** JSON. */
  readonly body?: string;
}

export interface RegistryResponse {
  readonly status: number;
  /** JSON, except from the routes that give a bare schema. */
  readonly body: string;
}

/** The worker's embedded schema registry, reached with no network. */
export interface RegistryAccess {
  /** The worker has been told to answer in place of whatever `schema.registry.url` names. */
  readonly standsIn: boolean;
  call(request: RegistryRequest): Promise<RegistryResponse>;
}
