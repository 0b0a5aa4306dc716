import { FatalError, isStruct, type Struct, TransientError } from '../../core/sdk/index.js';
import { nameOf, type Place } from './operation.js';
import { dig, errorType } from './reply.js';
import type { Server } from './server.js';

/**
 * The sources as they are now, by `nameOf`, and null for a document that does not exist. They are read whole, since
 * the server rounds numbers when it filters one. `purpose` completes "in order to".
 */
export async function readDocuments(
  server: Server,
  places: readonly Place[],
  purpose: string,
): Promise<Map<string, Struct | null>> {
  const wanted = [...new Map(places.map((place) => [nameOf(place), place]))];
  const docs = wanted.map(([, { index, id, routing }]) => ({
    _index: index,
    _id: id,
    ...(routing && { routing }),
  }));
  const reply = await server.request({ method: 'POST', path: ['_mget'], json: { docs } });
  const action = `read documents, to ${purpose}`;
  if (reply.status !== 200) throw server.refusal(reply, action);
  const answers = dig(reply.body, 'docs');
  return new Map(
    wanted.map(([name, { index }], at): [string, Struct | null] => {
      const body = (Array.isArray(answers) ? answers[at] : undefined) ?? null;
      const [found, source, type] = [
        dig(body, 'found'),
        dig(body, '_source'),
        errorType({ status: 200, body }),
      ];
      if (isStruct(source)) return [name, source];
      if (found === false || type === 'index_not_found_exception') return [name, null];
      if (found === true)
        throw new FatalError(
          `index "${index}" stores no _source, which is needed to ${purpose}. Use an index that does.`,
        );
      if (type === 'security_exception') throw server.refusal({ status: 403, body }, action);
      if (type === 'illegal_argument_exception') throw server.refusal({ status: 400, body }, action);
      throw new TransientError(server.unavailable({ status: 503, body }));
    }),
  );
}
