import type { FastifyInstance } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import { getField, type Struct } from '../../core/sdk/index.js';
import type { ReplayRequest } from '../runtime/letters/report.js';
import type { Worker } from '../runtime/worker.js';
import { answeredBySenior } from './peer-routes.js';
import {
  type ByName,
  fieldsIn,
  flagIn,
  invalid,
  listIn,
  objectIn,
  pageSize,
  type Route,
  textIn,
} from './request.js';

const LETTERS = '/connectors/:name/dead-letters';

export function letterRoutes(app: FastifyInstance, worker: Worker): void {
  app.get<ByName>(LETTERS, async ({ params, query }) => {
    const { state = 'open', cause, after } = query;
    if (state !== 'open' && state !== 'all') throw invalid('"state" must be open or all.');
    const { listLetters } = await import('../runtime/letters/list.js');
    return listLetters(worker, params.name, {
      cause: cause?.toString() || undefined,
      after: after?.toString() || undefined,
      all: state === 'all',
      limit: pageSize(query.limit),
    });
  });

  app.get<Route<'name' | 'id'>>(`${LETTERS}/:id`, async ({ params }) =>
    (await import('../runtime/letters/list.js')).showLetter(worker, params.name, params.id),
  );

  // One worker settles letters, and one request at a time, or two would write the same open letter.
  const options = { preHandler: answeredBySenior(app, worker) };
  const busy = new Set<string>();
  const alone = async <T>(name: string, work: () => Promise<T>): Promise<T> => {
    if (busy.has(name))
      throw new RefusedError(
        'conflict',
        `Dead letters of ${name} are being replayed or dismissed. Try again later.`,
      );
    busy.add(name);
    return work().finally(() => busy.delete(name));
  };

  app.post<ByName>(`${LETTERS}/replay`, options, async ({ params: { name }, body }) => {
    const request = requestIn(fieldsIn(objectIn(body), ['cause', 'ids', 'force', 'after']));
    const { replayLetters } = await import('../runtime/letters/replay.js');
    return alone(name, () => replayLetters(worker, name, request));
  });

  app.post<ByName>(`${LETTERS}/dismiss`, options, async ({ params: { name }, body }) => {
    const request = requestIn(fieldsIn(objectIn(body), ['cause', 'ids']));
    const { dismissLetters } = await import('../runtime/letters/replay.js');
    return alone(name, () => dismissLetters(worker, name, request));
  });
}

function requestIn(body: Struct): ReplayRequest {
  const ids = (getField(body, 'ids') ?? undefined) === undefined ? undefined : listIn(body, 'ids');
  if (ids && (ids.length === 0 || !ids.every((id) => typeof id === 'string')))
    throw invalid('"ids" must list at least one id, such as "0:12". Leave it out to mean all open letters.');
  return {
    ids: ids?.filter((id) => typeof id === 'string'),
    cause: textIn(body, 'cause'),
    after: textIn(body, 'after'),
    force: flagIn(body, 'force'),
  };
}
