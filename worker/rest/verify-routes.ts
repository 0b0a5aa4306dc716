import type { FastifyInstance } from 'fastify';
import type { Runs } from '../runtime/verify/runs.js';
import type { Worker } from '../runtime/worker.js';
import { answeredBySenior } from './peer-routes.js';
import {
  type ByName,
  fieldsIn,
  flagIn,
  invalid,
  objectIn,
  required,
  type Route,
  textIn,
  wholeNumber,
} from './request.js';

type ByRun = Route<'name' | 'id'>;

/** Within the time that a request has. */
const MAX_WAIT_MS = 60_000;

/** A verify or a rebuild is a run that outlasts the request that starts it. */
export function verifyRoutes(app: FastifyInstance, worker: Worker): void {
  let loaded: Promise<Runs> | undefined;
  const runs = (): Promise<Runs> =>
    (loaded ??= import('../runtime/verify/runs.js').then(({ Runs }) => new Runs(worker)));
  const options = { preHandler: answeredBySenior(app, worker) };

  app.post<ByName>('/connectors/:name/verify', options, async ({ params: { name }, body }, reply) => {
    const given = fieldsIn(objectIn(body), ['source', 'repair', 'removeExtras']);
    const [source, repair, removeExtras] = [
      flagIn(given, 'source'),
      flagIn(given, 'repair'),
      flagIn(given, 'removeExtras'),
    ];
    if (removeExtras && !repair) throw invalid('Extras are removed only as part of a repair. Ask for both.');
    const request = { kind: 'verify', source, repair, removeExtras } as const;
    return reply.code(202).send((await runs()).start(name, request));
  });

  app.post<ByName>('/connectors/:name/rebuild', options, async ({ params: { name }, body }, reply) => {
    const given = fieldsIn(objectIn(body), ['into', 'alias', 'source']);
    const into = required(textIn(given, 'into') || undefined, 'into');
    const request = {
      kind: 'rebuild',
      into,
      alias: textIn(given, 'alias'),
      source: flagIn(given, 'source'),
    } as const;
    return reply.code(202).send((await runs()).start(name, request));
  });

  app.get<ByName>('/connectors/:name/runs', options, async ({ params: { name } }) =>
    (await runs()).list(name),
  );

  app.get<ByRun>('/connectors/:name/runs/:id', options, async ({ params: { name, id }, query }) => {
    const waitMs =
      query.waitMs === undefined ? 0 : Math.min(wholeNumber(query.waitMs, 'waitMs'), MAX_WAIT_MS);
    return (await runs()).get(name, id, waitMs);
  });

  app.delete<ByRun>('/connectors/:name/runs/:id', options, async ({ params: { name, id } }) =>
    (await runs()).cancel(name, id),
  );
}
