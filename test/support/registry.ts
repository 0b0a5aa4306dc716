import { examine } from '../../worker/runtime/registry/formats/examine.ts';
import { Registry } from '../../worker/runtime/registry/registry.ts';

/** An Avro record named R. */
export const record = (...fields) => ({ type: 'record', name: 'R', fields });

/** A registry on this cluster that checks schemas on the test's own thread, and so needs no build. */
export async function openRegistry(cluster) {
  const registry = await Registry.open(cluster, examine);
  const call = async (method, path, json?) => {
    const { status, body } = await registry.call({ method, path, body: JSON.stringify(json) });
    return { status, body: status === 200 && /\/schema(\?|$)/.test(path) ? body : JSON.parse(body) };
  };
  /** The body of a success, or the error code. */
  const ask = async (method, path, json?) => {
    const { status, body } = await call(method, path, json);
    return status === 200 ? body : body.error_code;
  };
  /** The id, or the error code. A schema that is not a string is sent as JSON. */
  const register = async (subject, schema, more = {}, query = '') => {
    const text = typeof schema === 'string' ? schema : JSON.stringify(schema);
    const path = `/subjects/${encodeURIComponent(subject)}/versions${query}`;
    const answer = await ask('POST', path, { schema: text, ...more });
    return answer.id ?? answer;
  };
  return { registry, call, ask, register, get: (path) => ask('GET', path) };
}
