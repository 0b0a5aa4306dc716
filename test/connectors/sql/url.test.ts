import { describe, expect, it } from 'vitest';
import { tlsOptions } from '../../../connectors/sql/postgres/tls.ts';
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
    ['postgres://db/x?sslrootcert=system', { tls: { mode: 'verify-full' } }],
    ['postgres://db/x?sslmode=disable', { tls: { mode: 'disable' } }],
    [
      'jdbc:mysql://db/shop?user=a&password=b+c&useUnicode=true&serverTimezone=GMT+8&socketTimeout=500',
      {
        dialect: 'mysql',
        port: 3306,
        password: 'b c',
        tlsMode: 'preferred',
        timeZone: '+08:00',
        queryTimeoutMs: 500,
      },
    ],
    [
      'mysql://app:p%40:s@[::1]:3307/my%20shop?ssl-mode=REQUIRED',
      { host: '::1', password: 'p@:s', database: 'my shop', tlsMode: 'required' },
    ],
    ['jdbc:mysql://db?useSSL=false', { tlsMode: 'disabled', database: undefined }],
    ['jdbc:mysql://db/?useSSL=true&requireSSL=true', { tlsMode: 'required' }],
    [
      'jdbc:mysql://db/x?verifyServerCertificate=true&trustCertificateKeyStoreUrl=file:///a/t.p12',
      { tlsMode: 'verify_ca', trustStore: { file: '/a/t.p12' } },
    ],
    ['jdbc:mariadb://db/x?useSsl=true', { tlsMode: 'verify_identity' }],
    ['jdbc:mariadb://db/x?sslMode=trust', { tlsMode: 'required' }],
    ['jdbc:sqlite:data/100%25.db', { dialect: 'sqlite', file: 'data/100%25.db' }],
    ['jdbc:sqlite:file:///a%20b.db?busy_timeout=50', { file: '/a b.db', busyTimeoutMs: 50 }],
  ])('reads %s', (url, address) => {
    expect(parseDatabaseUrl(url)).toMatchObject(address);
  });

  it.each([
    ['jdbc:db2://db/shop?password=hunter2', /^Db2 is not a supported database/],
    ['jdbc:mysql:replication://a,b/shop?password=hunter2', /several hosts/],
    ['jdbc:mysql://db/shop?password=hunter2&sslMode=on', /sslMode that is not one of DISABLED/],
    ['jdbc:mysql://db/shop?password=hunter2&tlsVersions=TLSv1.1', /tlsVersions with neither TLSv1.2/],
    ['jdbc:mysql://db/shop?password=hunter2&useSLL=true', /Did you mean "useSSL"/],
    ['jdbc:sqlite::memory:?password=hunter2', /names no file/],
    ['jdbc:oracle:thin:app/hunter2@db:1521:x', /^Oracle is not/],
    ['jdbc:sqlserver://db;password=hunter2;x=y', /^SQL Server is not/],
    ['postgres://app:hunter2@a,b/shop', /several hosts/],
    ['postgres://app:hunter2@db:99999/shop', /port/],
    ['postgres://app:hunter2@db/shop?sslmod=require', /Did you mean "sslmode"/],
    ['postgres://app:hunter2@db/shop?sslmode=require&sslrootcert=system', /needs sslmode=verify-full/],
    ['postgres://app:hunter2@db/shop?sslmode=yes', /sslmode that is not/],
  ])('refuses %s, and still knows its password', (url, message) => {
    expect(() => parseDatabaseUrl(url)).toThrow(message);
    expect(() => parseDatabaseUrl(url)).not.toThrow(/hunter2/);
    expect(urlSecrets(url)).toEqual(['hunter2']);
  });

  it("checks the host's name under verify-ca unless the user names the authority", async () => {
    const skipsName = async (more) =>
      'checkServerIdentity' in
      (await tlsOptions(parseDatabaseUrl(`postgres://db/x?sslmode=verify-ca${more}`)));
    expect([await skipsName(''), await skipsName(`&sslrootcert=${import.meta.filename}`)]).toEqual([
      false,
      true,
    ]);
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
