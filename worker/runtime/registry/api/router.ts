import type { RegistryRequest } from '../../../../core/sdk/index.js';
import { RegistryError } from '../errors.js';
import { qualified } from '../subject-name.js';
import type { Call } from './call.js';
import { type Route, ROUTES } from './routes.js';

/** Clients ask for the root to see that the registry is there. */
const ROOT: Route = { method: 'GET', path: '', summary: 'Answer with nothing', read: () => ({}) };

const PATTERNS = [ROOT, ...ROUTES].map((route) => ({ route, pattern: route.path.split('/').slice(1) }));

export function routeOf({ method, path, body }: RegistryRequest): { route: Route; call: Call } {
  const [pathname = ''] = path.split('?', 1);
  const query = new URLSearchParams(path.slice(pathname.length));
  let segments = pathname.split('/').filter(Boolean).map(decoded);

  // A client whose URL ends in /contexts/NAME works within that context.
  let context: string | undefined;
  if (segments[0] === 'contexts' && segments.length > 2) {
    context = `.${segments[1]?.replace(/^:?\.?|:$/g, '')}`;
    segments = segments.slice(2);
    for (const key of ['subject', 'subjectPrefix']) query.set(key, qualified(query.get(key) ?? '', context));
  }

  const fitting = PATTERNS.filter(
    ({ pattern }) =>
      pattern.length === segments.length &&
      pattern.every((part, index) => part.startsWith(':') || part === segments[index]),
  );
  if (fitting.length === 0) throw new RegistryError('no-route', 'HTTP 404 Not Found');
  const found = fitting.find(({ route }) => route.method === method);
  if (!found) throw new RegistryError('wrong-method', 'HTTP 405 Method Not Allowed');
  const named = (name: string): string => segments[found.pattern.indexOf(name)] ?? '';
  return {
    route: found.route,
    call: {
      subject: qualified(named(':subject'), context),
      version: named(':version'),
      id: named(':id'),
      query,
      body,
    },
  };
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new RegistryError('bad-request', 'The path has a "%" that is not an escape of UTF-8.');
  }
}
