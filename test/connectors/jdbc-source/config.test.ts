import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { describeProblem, parseConfig } from '../../../core/sdk/index.ts';

const base = { 'connection.url': 'jdbc:postgresql://127.0.0.1/shop', mode: 'bulk' };
const errorsOf = (config) =>
  parseConfig(connector.config, { ...base, ...config }).errors.map(describeProblem);

describe('the JDBC source config', () => {
  it.each([
    [{ mode: '' }, /^mode: is required/],
    [{ mode: 'timestamp' }, /^timestamp.column.name: is required/],
    [{ query: 'select 1' }, /^topic.prefix: is required/],
    [{ 'topic.prefix': 'a b' }, /^topic.prefix: may hold only/],
    [{ query: 'select 1; select 2', 'topic.prefix': 'q' }, /^query: holds more than one/],
    [{ query: 'select 1', 'topic.prefix': 'q', 'table.whitelist': 'a' }, /^table.whitelist: .* with query/],
    [{ query: 'select 1', 'topic.prefix': 'q', 'key.mode': 'primary_key' }, /^key.columns: is required/],
    [{ 'key.columns': 'id' }, /needs key.mode=primary_key/],
    [{ 'table.whitelist': 'a', 'table.blacklist': 'b' }, /^table.blacklist: cannot be used/],
    [{ 'table.include.list': '(' }, /not a valid regular expression/],
    [{ 'poll.cron': '61 * * * *' }, /^poll.cron: is not a cron expression/],
    [{ 'poll.cron': '0 0 30 2 *' }, /^poll.cron: .* never comes due/],
    [{ 'table.types': 'VEIW' }, /Did you mean "VIEW"/],
    [{ 'db.timezone': 'Asia/Tokio' }, /Did you mean "Asia\/Tokyo"/],
    [{ mode: 'incrementing', 'query.suffix': 'offset 5' }, /^query.suffix: can only be LIMIT/],
    [{ 'timestamp.columns.mapping': 'orders' }, /neither pattern:column/],
    [{ 'connection.sslmod': 'require' }, /^connection.sslmod: .*Did you mean "sslmode"/],
    [{ 'dialect.name': 'MySqlDatabaseDialect' }, /^dialect.name: names another database/],
    [{ 'dialect.name': 'OracleDatabaseDialect' }, /^dialect.name: .* is not supported/],
  ])('refuses %j', (config, message) => {
    expect(errorsOf(config)).toEqual([expect.stringMatching(message)]);
  });

  it('takes older and other spellings, and warns of keys that mean nothing here', () => {
    const { settings, warnings } = parseConfig(connector.config, {
      ...base,
      'timestamp.initial.ms': '5',
      'table.include.list': 'public\\..*',
      'table.exclude.list': '.*_old',
      'dialect.name': 'PostgreSqlDatabaseDialect',
      'connection.attempts': '3',
    });
    expect(settings['timestamp.initial']).toBe(5);
    expect(warnings.map(({ key }) => key)).toEqual(['connection.attempts']);
  });
});
