import type { RegistryResponse } from '../../../core/sdk/index.js';
import type { RegistryCall } from '../decode/registries.js';

/** Made-up ids count down from here, far from those that a registry gives. */
const LAST_ID = 2 ** 31 - 1;
const REGISTRATION = /^\/subjects\/([^/?]+)\/versions(\?.*)?$/;
const BY_ID = /^\/schemas\/ids\/(\d+)(\/versions)?(?:\?|$)/;

function answer(status: number, body: unknown): RegistryResponse {
  return { status, body: JSON.stringify(body) };
}

/** Stands for the embedded registry where there is no worker. */
export const EMPTY_REGISTRY: RegistryCall = async () =>
  answer(404, { error_code: 40401, message: 'Not found.' });

/** Lets converters ask a registry anything, and keeps the schemas that they would have registered in memory instead. */
export class DryRegistry {
  /** The subjects that would get a new schema. */
  readonly subjects = new Set<string>();
  readonly #bodies: string[] = [];

  over(real: RegistryCall): RegistryCall {
    return async (request) => {
      const { method, path, body = '' } = request;
      const [, id, wantsVersions] = BY_ID.exec(path) ?? [];
      const kept = id === undefined ? undefined : this.#bodies[LAST_ID - Number(id)];
      if (kept !== undefined) return { status: 200, body: wantsVersions ? '[]' : kept };
      if (method === 'GET' || (method === 'POST' && /^\/subjects\/[^/]+$/.test(path))) return real(request);
      const [, subject, query = ''] = (method === 'POST' && REGISTRATION.exec(path)) || [];
      if (subject === undefined)
        return answer(422, { error_code: 42205, message: 'A preview changes nothing.' });

      const found = await real({ method, path: `/subjects/${subject}${query}`, body });
      if (found.status !== 404) return found;
      const verdict = await real({
        method,
        path: `/compatibility/subjects/${subject}/versions?verbose=true`,
        body,
      });
      if (verdict.status === 200 && /"is_compatible"\s*:\s*false/.test(verdict.body))
        return answer(409, { error_code: 409, message: verdict.body });
      this.subjects.add(decodeURIComponent(subject));
      if (!this.#bodies.includes(body)) this.#bodies.push(body);
      return answer(200, { id: LAST_ID - this.#bodies.indexOf(body) });
    };
  }
}
