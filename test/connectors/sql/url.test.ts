import { describe, expect, it } from 'vitest';
import { parseTimeZone } from '../../../connectors/sql/time-zone.ts';
import { parseDatabaseUrl, urlSecrets } from '../../../connectors/sql/url.ts';

describe('database URLs', () => {
  it.each([
    [
      'jdbc:postgresql://db:6543/shop?user=app&password=a+b%26c&currentSchema=sales&socketTimeout=5',
      { host: 'db', port: 6543, user: 'app', password: 'a b&c', searchPath: 'sales', silenceTimeoutMs: 5000 },
    ],
    ['postgres://app:p%40ss+@[::1]/my%20shop', { host: '::1', password: 'p@ss+', database: 'my shop' }],
    ['postgresql://app:p@ss@db', { host: 'db', port: 5432, password: 'p@ss', database: undefined }],
    ['jdbc:postgresql:shop', { host: 'localhost', database: 'shop', tls: { mode: 'prefer' } }],
    ['jdbc:postgresql://db/?ssl=true&tcpKeepAlive=true', { tls: { mode: 'verify-full' } }],
    ['postgres://db/x?sslmode=disable', { tls: { mode: 'disable' } }],
  ])('reads %s', (url, address) => {
    expect(parseDatabaseUrl(url)).toMatchObject(address);
  });

  it.each([
    ['jdbc:mysql://db/shop?password=hunter2', /^MySQL is not a supported database/],
    ['jdbc:oracle:thin:app/hunter2@db:1521:x', /^Oracle is not/],
    ['jdbc:sqlserver://db;password=hunter2;x=y', /^SQL Server is not/],
    ['postgres://app:hunter2@a,b/shop', /several hosts/],
    ['postgres://app:hunter2@db:99999/shop', /port/],
    ['postgres://app:hunter2@db/shop?sslmod=require', /Did you mean "sslmode"/],
    ['postgres://app:hunter2@db/shop?sslmode=yes', /sslmode that is not/],
  ])('refuses %s, and still knows its password', (url, message) => {
    expect(() => parseDatabaseUrl(url)).toThrow(message);
    expect(() => parseDatabaseUrl(url)).not.toThrow(/hunter2/);
    expect(urlSecrets(url)).toEqual(['hunter2']);
  });

  it('gives a password as written and as decoded', () => {
    expect(urlSecrets('jdbc:postgresql://db:5432/x?user=a@b&password=p%21')).toEqual(['p%21', 'p!']);
  });
});

it('reads time zones as Java writes them', () => {
  expect(['Z', 'UTC+9', '-0330', 'Asia/Kolkata'].map(parseTimeZone)).toEqual([
    'UTC',
    '+09:00',
    '-03:30',
    'Asia/Kolkata',
  ]);
});
