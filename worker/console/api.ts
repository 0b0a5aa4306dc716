/** Joins a path, and encodes each name in it. */
export function path(parts: TemplateStringsArray, ...names: readonly (string | number)[]): string {
  return String.raw(parts, ...names.map(encodeURIComponent));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A body that is text is sent as it is. The address is relative, so that a proxy may add a prefix. */
export async function send(method: string, route: string, body?: object | string): Promise<Response> {
  const response = await fetch(`..${route}`, {
    method,
    cache: 'no-store',
    headers: body === undefined ? {} : { 'content-type': 'application/json' },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new Error('The worker does not answer. Check that it is still running.');
  });
  if (response.ok) return response;
  const failure: unknown = await response.json().catch(() => undefined);
  const hasMessage = typeof failure === 'object' && failure !== null && 'message' in failure;
  throw new Error(hasMessage ? String(failure.message) : `The worker answered ${response.status}.`);
}

/** The worker that served this script also answers it, so the shapes are trusted. */
export async function call<Answer>(method: string, route: string, body?: object): Promise<Answer> {
  return (await (await send(method, route, body)).json()) as Answer;
}
