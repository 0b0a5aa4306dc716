export interface RedisAddress {
  readonly host: string;
  readonly port: number;
  readonly database: number;
  readonly isSecure: boolean;
  readonly username: string | undefined;
  readonly password: string | undefined;
}

const FORM = 'must look like redis://[user:password@]host[:port][/database], or rediss:// for TLS.';

/** Its errors never quote the text, which may hold a password. */
export function parseAddress(text: string): RedisAddress {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^rediss?:$/.test(url.protocol) || url.hostname === '' || !/^(\/\d{0,9})?$/.test(url.pathname))
    throw new Error(FORM);
  if (url.search !== '' || url.hash !== '')
    throw new Error('takes no parameters. In a password, write ? as %3F and # as %23.');
  const [username, password] = [decoded(url.username), decoded(url.password)];
  if (username === undefined || password === undefined)
    throw new Error('has a stray % in its login. Write it as %25.');
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 6379),
    database: Number(url.pathname.slice(1)),
    isSecure: url.protocol === 'rediss:',
    username: username || undefined,
    password: password || undefined,
  };
}

/** Works on a malformed address too. A login with no colon is taken for a password that lacks one. */
export function secretsInAddress(text: string): string[] {
  const login = /^(?:[a-z]+:\/\/)?(?:[^:@]*:)?(.+)@/is.exec(text)?.[1];
  const parameter = /[?&]password=([^&]+)/i.exec(text)?.[1];
  return [login, login && decoded(login), parameter].flatMap((part) => part || []);
}

function decoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}
