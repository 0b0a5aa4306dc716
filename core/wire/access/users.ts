import { splitList } from '../../sdk/index.js';

/** Passwords by user name. */
export type Users = ReadonlyMap<string, string>;

function pairsIn(text: string): [string, unknown][] {
  if (!text.startsWith('{')) {
    return splitList(text).map((pair) => {
      const [name = '', ...password] = pair.split(':');
      return [name, password.join(':')];
    });
  }
  try {
    // Text that starts with a brace is an object or is not JSON.
    return Object.entries(JSON.parse(text) as object);
  } catch {
    return [];
  }
}

export function parseUsers(text: string): Users {
  const pairs = pairsIn(text);
  const users = new Map<string, string>();
  for (const [name, password] of pairs) {
    if (name && password && typeof password === 'string') users.set(name, password);
  }
  if (users.size === 0 || users.size < pairs.length) {
    throw new Error('must give each user once, with a password: app:secret,etl:other or {"app": "se,cret"}.');
  }
  return users;
}

export function passwordsIn(text: string): string[] {
  const passwords = pairsIn(text).flatMap(([, password]) =>
    password && typeof password === 'string' ? [password] : [],
  );
  return [text, ...passwords];
}
