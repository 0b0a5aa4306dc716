import type { Cluster } from '../../../core/cluster/cluster.js';
import type { RegistryRequest, RegistryResponse } from '../../../core/sdk/index.js';

/** The embedded schema registry. Tasks and the REST port both reach it through `call`. */
export class Registry {
  static async open(_cluster: Cluster): Promise<Registry> {
    return new Registry();
  }

  readonly call = async (_request: RegistryRequest): Promise<RegistryResponse> => ({
    status: 404,
    body: '{"error_code":404,"message":"HTTP 404 Not Found"}',
  });
}
