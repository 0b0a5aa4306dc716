import { describe, expect, it } from 'vitest';
import { stringifyJson } from '../../../core/sdk/index.ts';
import { brief, capture } from './harness.ts';
import { randomDdl } from './random-ddl.ts';

const T = 'create table t (id int primary key, a int, b int)';
const afters = (changes) => changes.map(({ after }) => after);

export function ddlSuite(server, isMariadb: boolean) {
  /** Captures one table of its database. */
  async function captureT(setup = T, settings = {}) {
    const c = await capture(server(), setup, settings);
    c.config['table.include.list'] = `${c.db}.t`;
    await c.run();
    return c;
  }

  describe('DDL', () => {
    it.each(['default', 'FULL'])(
      'labels each row by the definition of its time, with %s row metadata',
      async (metadata) => {
        const c = await captureT();
        await server().query(`set global binlog_row_metadata = ${metadata}`);
        await c.sql(`insert into t values (1, 10, 20);
        alter table t change a b int, change b a int; insert into t values (2, 10, 20);
        alter table t add c varchar(5) charset latin1 first, drop b, modify a int unsigned; insert into t values ('é', 3, 4294967295);
        drop table t; create table t (x float, id bigint primary key); insert into t values (1.5, 4);
        set global binlog_row_metadata = default`);
        expect(afters(await c.run())).toEqual([
          { id: 1, a: 10, b: 20 },
          { id: 2, b: 10, a: 20 },
          { c: 'é', id: 3, a: 4294967295 },
          { x: 1.5, id: 4 },
        ]);
      },
    );

    it("agrees with the server's catalogue after random statements", async () => {
      const c = await capture(server());
      await c.run();
      const next = randomDdl(Number(process.env.HEADRACE_TEST_SEED ?? 1), isMariadb);
      const session = await server().connect({ database: c.db });
      const catalogue = async (table) => {
        const where = `where table_schema = '${c.db}' and table_name = '${table}'`;
        const [[columns, keys]] = await session.query(`
          select column_name name, data_type type, column_type whole, is_nullable nullable, character_set_name charset,
            coalesce(character_maximum_length, datetime_precision, numeric_precision) length, numeric_scale scale
          from information_schema.columns ${where} order by ordinal_position;
          select group_concat(column_name order by seq_in_index) k from information_schema.statistics ${where} and non_unique = 0 group by cast(index_name as binary)`);
        const described = columns.map(({ name, type, whole, nullable, charset, length, scale }) =>
          describeColumn({
            name,
            type: type.replace('geometry', type === 'geometry' ? type : 'geom'),
            unsigned: /unsigned/.test(whole),
            nullable: nullable === 'YES',
            charset,
            length,
            scale,
          }),
        );
        return { described, keys: keys.map(({ k }) => k).sort() };
      };
      const held = (table) => {
        const stored = c.positions().find(({ partition }) => partition.definition_table === table);
        const { columns = [], indexes = [] } = JSON.parse(stored?.offset.definition ?? '{}');
        return {
          described: columns.map(describeColumn),
          keys: indexes
            .filter(({ unique }) => unique)
            .map((index) => index.columns.join())
            .sort(),
        };
      };
      const running = await c.follow();
      let accepted = 0;
      try {
        while (accepted < Number(process.env.HEADRACE_TEST_STATEMENTS ?? 120)) {
          const sql = next();
          if (!(await session.query(sql).catch(() => false))) continue;
          const mark = `statement ${++accepted}.`;
          await session.query(`/* ${mark} */ create database if not exists ${c.db}`);
          await running.until(mark, () => c.records.at(-1).value.ddl?.includes(mark));
          for (const table of ['t0', 't1', 't2']) expect(held(table), sql).toEqual(await catalogue(table));
        }
      } finally {
        session.destroy();
        await running.stop();
      }
      // A statement that is not understood is answered from the server, which would make this comparison empty.
      const misses = c.seen.logs
        .map(({ message }) => message)
        .filter((message) => /not understood/.test(message));
      expect(misses.length, misses.join('\n')).toBeLessThan(accepted / 20);
    });

    it('reads a statement in the character set of its session', async () => {
      const c = await captureT();
      const session = await server().connect({ database: c.db, charset: 'latin1' });
      await session.query(
        "alter table t add é enum('ü'); insert into t values (1, 1, 1, 1); alter table t drop é",
      );
      session.destroy();
      expect(afters(await c.run())).toEqual([{ id: 1, a: 1, b: 1, é: 'ü' }]);
    });

    it.each([
      [
        'gh-ost',
        'create table _t_gho like t',
        '_t_gho',
        'rename table t to _t_del, _t_gho to t; drop table _t_del',
      ],
      [
        'pt-online-schema-change',
        T.replace(' t ', ' _t_new '),
        '_t_new',
        'rename table t to _t_old, _t_new to t; drop table _t_old',
      ],
    ])(
      'follows the swap of %s across a restart, though the table changes again',
      async (_, create, copy, swap) => {
        const c = await captureT();
        await c.sql(`${create}; alter table ${copy} drop a, add c int; insert into ${copy} values (9, 9, 9)`);
        await c.run();
        await c.sql(
          `${swap}; insert into t values (1, 2, 3); alter table t rename column c to d; insert into t values (2, 2, 3)`,
        );
        expect(afters(await c.run())).toEqual([
          { id: 1, b: 2, c: 3 },
          { id: 2, b: 2, d: 3 },
        ]);
      },
    );

    it('asks the server about an older table that is renamed into the captured set', async () => {
      const c = await captureT(`${T}; create table other (id int primary key, x int)`);
      await c.sql('drop table t; rename table other to t; insert into t values (1, 2)');
      expect(afters(await c.run())).toEqual([{ id: 1, x: 2 }]);
    });

    it('fails when that answer is too new, and goes on after the cure that it names', async () => {
      const c = await captureT(`${T}; create table other (id int primary key, x int)`);
      await c.sql(
        'drop table t; rename table other to t; insert into t values (1, 2); alter table t rename column x to y; insert into t values (2, 3)',
      );
      await expect(c.run()).rejects.toThrow(`headrace connectors snapshot test ${c.db}.t`);
      expect(c.replayed('t')).toEqual([]);
      await c.snapshot('t');
      await c.run();
      expect(c.replayed('t')).toEqual(await c.rows('t'));
    });

    it.each(['add c int first', 'modify a bigint', 'drop a'])(
      'fails on a table altered behind the binlog: %s',
      async (change) => {
        const c = await captureT();
        await c.sql(
          `set sql_log_bin = 0; alter table t ${change}; set sql_log_bin = 1; insert into t (id) values (1)`,
        );
        await expect(c.run()).rejects.toThrow(/does not match its definition/);
        await c.run({ more: { 'snapshot.mode': 'recovery' } });
        expect(c.replayed('t')).toEqual(await c.rows('t'));
      },
    );

    it('notices even a rename behind the binlog, where the server logs names', async () => {
      const c = await captureT();
      await c.sql(`set global binlog_row_metadata = FULL, session sql_log_bin = 0; alter table t rename column a to z;
        set sql_log_bin = 1; insert into t (id) values (1); set global binlog_row_metadata = default`);
      await expect(c.run()).rejects.toThrow(/column 2 in the binlog is not "a"/);
      await c.snapshot('t');
      await c.run();
      await c.sql('insert into t (id) values (2)');
      await c.run();
      expect(c.replayed('t')).toEqual(await c.rows('t'));
    });

    it('resumes rightly from any prefix of a batch of positions', async () => {
      const c = await capture(server(), `${T}; create table u like t; create table v like t`);
      await c.run();
      const before = c.positions();
      await c.sql(`insert into t values (1, 1, 2); insert into v values (2, 1, 2); alter table t change a b int, change b a int;
        drop table v; rename table u to w; insert into t values (3, 1, 2); insert into w values (4, 1, 2)`);
      const written = [];
      const all = afters(await c.run({ stop: ({ positions }) => void written.push(...positions) }));
      expect(all).toHaveLength(4);
      for (let kept = 0; kept <= written.length; kept++) {
        c.store(c.positions().map(({ partition }) => ({ partition, offset: null })));
        c.store([...before, ...written.slice(0, kept)]);
        const owed = c.offset().pos === before.find(({ offset }) => offset.pos).offset.pos;
        const again = afters(await c.run());
        expect(again).toEqual(owed ? all : all.slice(all.length - again.length));
        expect(
          c
            .positions()
            .flatMap(({ partition }) => partition.definition_table || [])
            .sort(),
        ).toEqual(['t', 'w']);
      }
    });

    it('stores no more, and asks the server no more at a start, after many statements on other tables', async () => {
      const c = await captureT();
      const statementsOfAStart = async () => {
        const count = async () =>
          Number(
            (await server().query("show global status like 'Com_s%'")).reduce(
              (sum, row) => sum + (/select|show_create/.test(row.Variable_name) ? Number(row.Value) : 0),
              0,
            ),
          );
        const before = await count();
        await c.run();
        return (await count()) - before;
      };
      const [stored, asked] = [c.positions(), await statementsOfAStart()];
      // MariaDB syncs a log for each statement.
      const others = Array.from({ length: isMariadb ? 500 : 10_000 }, (_, n) =>
        n % 50 === 0 ? `create table o${n} (id int) engine = memory` : `drop table if exists gone${n}`,
      );
      await c.sql(`${others.join(';')}; insert into t values (1, 2, 3)`);
      expect(brief(await c.run())).toBe('c1');
      expect(c.positions()).toHaveLength(stored.length);
      expect(stringifyJson(c.positions()).length).toBeLessThan(stringifyJson(stored).length + 100);
      expect(await statementsOfAStart()).toBeLessThanOrEqual(asked);
      await server().query(`drop database ${c.db}`);
    });

    it('delivers the rows of CREATE TABLE AS SELECT, a truncate, and a change of key', async () => {
      const c = await capture(server(), `${T}; insert into t values (1, 2, 3)`, {
        'skipped.operations': 'none',
      });
      await c.run();
      await c.sql(
        'create table u as select id, b from t; truncate t; alter table u add primary key (b); update u set id = 5',
      );
      const changes = await c.run();
      expect(changes.map(({ op, table, key }) => [op, table, key])).toEqual([
        ['c', 'u', null],
        ['t', 't', null],
        ['u', 'u', { b: 3 }],
      ]);
    });

    it("announces changes to captured tables on the prefix's topic, unless told not to", async () => {
      const c = await captureT();
      expect(
        c.records.map(({ value }) =>
          value.ddl
            .split(' ', 2)
            .join(' ')
            .replace(/=.*|`.*/, ''),
        ),
      ).toEqual([
        'SET character_set_server',
        'DROP TABLE',
        'DROP DATABASE',
        'CREATE DATABASE',
        'USE ',
        'CREATE TABLE',
      ]);
      c.records.length = 0;
      await c.sql('create table other (id int); alter table t drop b');
      await c.run();
      expect(c.records).toMatchObject([
        {
          topic: 'p',
          key: { databaseName: c.db },
          value: {
            ddl: 'alter table t drop b',
            tableChanges: [
              { type: 'ALTER', id: `"${c.db}"."t"`, table: { columns: [{ name: 'id' }, { name: 'a' }] } },
            ],
          },
        },
      ]);
      await c.sql('alter table t drop a');
      await c.run({ more: { 'include.schema.changes': 'false' } });
      expect(c.records).toHaveLength(1);
    });

    it.each([
      ['staged', true],
      ['_t_gho', false],
    ])('warns of the rows that %s brings to a captured name: %s', async (name, warns) => {
      const c = await capture(server(), 'create table t (id int primary key)', {
        'table.include.list': '.*\\.t',
      });
      await c.run();
      await c.sql(
        `create table ${name} like t; insert into ${name} values (1); rename table t to old, ${name} to t`,
      );
      expect(await c.run()).toEqual([]);
      expect(c.logged(/was renamed to .*connectors snapshot/)).toBe(warns);
    });

    it('warns of rows that leave with a partition, or by a cascade', async () => {
      const c = await capture(
        server(),
        `${T} partition by range (id) (partition p0 values less than (5), partition p1 values less than (10))`,
      );
      await c.run();
      await c.sql(`alter table t drop partition p0; insert into t values (7, 1, 1); create table parent (id int primary key);
        create table child (id int primary key, p int, foreign key (p) references parent (id) on delete cascade)`);
      expect(brief(await c.run())).toBe('c7');
      expect([
        c.logged(/left .*\.t with a partition/),
        c.logged(/child has a foreign key that cascades/),
      ]).toEqual([true, true]);
    });

    it.skipIf(isMariadb)('follows a primary key that the server generates', async () => {
      const c = await capture(server());
      await c.run();
      await c.sql(
        'set sql_generate_invisible_primary_key = on; create table t (id int); insert into t values (7); alter table t add x int',
      );
      expect(afters(await c.run())).toEqual([{ my_row_id: 1, id: 7 }]);
    });

    it.skipIf(!isMariadb)(
      'passes over sequences, follows an ALTER logged in two phases, and refuses a system-versioned table',
      async () => {
        const c = await capture(server(), T);
        await c.run();
        await c.sql(`create sequence s; set binlog_alter_two_phase = on; insert into t values (nextval(s), 1, 2);
        alter table t change a b int, change b a int, algorithm = copy; insert into t values (nextval(s), 1, 2)`);
        expect(afters(await c.run())).toEqual([
          { id: 1, a: 1, b: 2 },
          { id: 2, b: 1, a: 2 },
        ]);
        await c.sql('alter table t add system versioning; delete from t');
        await expect(c.run()).rejects.toThrow(/system-versioned.*table.exclude.list/);
      },
    );
  });
}

function describeColumn({ name, type, unsigned, nullable, charset, length, scale }): string {
  const size = /char|binary|bit|time|decimal/.test(type)
    ? `(${length ?? 0}${type === 'decimal' ? `,${scale}` : ''})`
    : '';
  return `${name} ${type}${size} ${charset === 'binary' ? '' : (charset ?? '')}${unsigned ? ' unsigned' : ''}${nullable ? '' : ' not null'}`;
}
