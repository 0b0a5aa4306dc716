import { describe, expect, it } from 'vitest';
import { parseConfig, settingsFrom } from '../../../core/sdk/index.ts';
import { mysqlConnector } from './harness.ts';

const BASE = { 'topic.prefix': 'p', 'database.hostname': 'db', 'database.user': 'capture' };
const parse = (more) => parseConfig(mysqlConnector.config, { ...BASE, ...more });

describe("the MySQL connector's config", () => {
  it('takes older spellings, and says which keys have no effect', () => {
    const { settings, warnings, unknown } = parse({
      'database.whitelist': 'a,b',
      'database.serverTimezone': 'UTC',
      'binlog.buffer.size': '9',
      'database.useSSL': 'false',
    });
    expect(settings['database.include.list'].map(({ text }) => text)).toEqual(['a', 'b']);
    expect([warnings.map(({ key }) => key), unknown]).toEqual([
      ['database.serverTimezone', 'binlog.buffer.size'],
      [],
    ]);
  });

  it.each([
    { 'database.useSSL': 'true' },
    { 'database.useSsl': 'true' },
    { 'driver.enabledSslProtocolSuites': 'TLSv1.3' },
    { 'driver.sslMode': 'VERIFY_CA' },
    { 'time.precision.mode': 'adaptive' },
    { 'snapshot.locking.mode': 'custom' },
    { 'database.exclude.list': 'b', 'database.include.list': 'a' },
    { 'gtid.source.excludes': 'b', 'gtid.source.includes': 'a' },
  ])('refuses %j by name', (more) => {
    expect(parse(more).errors.map(({ key }) => key)).toEqual([Object.keys(more)[0]]);
  });

  it.each([
    [{ file: 'mysql-bin.000003', pos: 154, gtids: '3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:7' }, undefined],
    [{ file: 'mysql-bin.000003', pos: '154', gtids: '0-1-5,1-2-9' }, undefined],
    [null, undefined],
    [{ pos: 4 }, '"file"'],
    [{ file: 'mysql-bin.000003', pos: -1 }, '"pos"'],
    [{ file: 'mysql-bin.000003', pos: 4, gtids: "0-1-5'" }, '"gtids"'],
  ])('judges the position %j', (offset, field) => {
    const problem = mysqlConnector.positionProblem(settingsFrom(mysqlConnector.config, BASE), {
      partition: { server: 'p' },
      offset,
    });
    expect(problem?.split(' ')[0]).toBe(field);
  });
});
