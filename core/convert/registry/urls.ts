import { splitList } from '../../sdk/index.js';

export function parseUrls(text: string): URL[] {
  return splitList(text).map((item) => {
    const url = URL.canParse(item) ? new URL(item) : undefined;
    if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
    throw new Error(
      'must list URLs that start with http:// or https://. Leave it out to use the embedded registry.',
    );
  });
}

/** Passwords in the URLs, as written and as meant. It works on text that does not parse, too. */
export function urlSecrets(text: string): string[] {
  const passwords = splitList(text).flatMap((item) => /^(?:\w+:\/\/)?[^:/]*:(.+)@/.exec(item)?.[1] ?? []);
  return [...new Set(passwords.flatMap((password) => [password, percentDecoded(password)]))];
}

/** With no login, and no slash at the end. */
export function baseOf(url: URL): string {
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function loginIn({ username, password }: URL): string | undefined {
  return username === '' ? undefined : `${percentDecoded(username)}:${percentDecoded(password)}`;
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
