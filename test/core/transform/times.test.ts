import { describe, expect, it } from 'vitest';
import { BadRecordError, DATE_SCHEMA, MICRO_TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { step } from './steps.ts';

const convert = (config, value, valueSchema = null) =>
  step('TimestampConverter$Value', config)({ value, valueSchema }).value;
const read = (format, text) => new Date(convert({ format, 'target.type': 'unix' }, text)).toISOString();

describe('TimestampConverter', () => {
  it.each([
    ['EEE MMM dd HH:mm:ss zzz yyyy', 'Thu Jan 05 10:00:00 PST 2023', '2023-01-05T18:00:00.000Z'],
    ['yyyyMMddHHmm', '202301051002', '2023-01-05T10:02:00.000Z'],
    ["yyyy-MM-dd'T'HH:mmX", '2023-01-05T10:00+05:30', '2023-01-05T04:30:00.000Z'],
    ['yyyy-MM-dd HH:mm:ss.SSSSSS', '2023-01-05 10:00:00.123456', '2023-01-05T10:00:00.123Z'],
    ['yyyy-MM-dd HH:mm:ss.SSS', '2023-01-05 10:00:00.5', '2023-01-05T10:00:00.500Z'],
    ['YYYY-MM-dd', '2023-06-15', '2023-06-15T00:00:00.000Z'],
    ['yyyy-MM-dd', '0001-01-01', '0001-01-01T00:00:00.000Z'],
  ])('reads %s from %s', (format, text, iso) => {
    expect(read(format, text)).toBe(iso);
  });

  it.each([
    ['yyyy-MM-dd', '2023-02-30'],
    ['MM/dd/yyyy', '25/12/2023'],
    ['HH:mm', '10:61'],
    ['HH:mm', '10:00+02:00'],
    ['hh:mm', '10:00 PM'],
    ['HH:mm z', '10:00 IST'],
  ])('does not guess what %s makes of %s', (format, text) => {
    expect(() => read(format, text)).toThrow(BadRecordError);
  });

  it("reads Debezium's microseconds as such, and prints all of them", () => {
    const config = { 'target.type': 'string', format: 'yyyy-MM-dd HH:mm:ss.SSSSSS' };
    expect(convert(config, 1_700_049_600_123_456, MICRO_TIMESTAMP_SCHEMA)).toBe('2023-11-15 12:00:00.123456');
    expect(convert(config, -1, MICRO_TIMESTAMP_SCHEMA)).toBe('1969-12-31 23:59:59.999999');
  });

  it("carries Debezium's infinity into a Timestamp", () => {
    expect(convert({ 'target.type': 'Timestamp' }, 9223372036825200000n, MICRO_TIMESTAMP_SCHEMA)).toBe(
      9223372036825200n,
    );
  });

  it('counts days with a schema, and milliseconds without', () => {
    expect(convert({ 'target.type': 'Date' }, -1, { type: 'int64' })).toBe(-1);
    expect(convert({ 'target.type': 'Date' }, -1)).toBe(-86_400_000);
    expect(convert({ 'target.type': 'unix', 'unix.precision': 'seconds' }, 2, DATE_SCHEMA)).toBe(172_800);
  });

  it('refuses a count that would overflow', () => {
    const config = { 'target.type': 'unix', 'unix.precision': 'nanoseconds', format: 'yyyy' };
    expect(() => convert(config, '9999')).toThrow(/does not fit int64/);
  });
});

describe('routers', () => {
  it('TimestampRouter follows each topic from hour to hour, and back', () => {
    const route = step('TimestampRouter', { 'timestamp.format': 'dd.HH' });
    const records = [
      ['a', 0],
      ['b', 3_599_999],
      ['a', 3_600_000],
      ['a', -1],
    ];
    expect(records.map(([topic, timestamp]) => route({ topic, timestamp }).topic)).toEqual([
      'a-01.00',
      'b-01.00',
      'a-01.01',
      'a-31.23',
    ]);
    expect(() => route({})).toThrow(/no timestamp/);
  });

  it("TimestampRouter prints the week's year for Y, as Java does, and warns of it", () => {
    const warnings = [];
    const route = step('TimestampRouter', { 'timestamp.format': 'YYYY-MM' }, warnings);
    expect(route({ timestamp: Date.UTC(2023, 11, 31) }).topic).toBe('t-2024-12');
    expect(warnings).toEqual([expect.stringMatching(/^timestamp.format: Y is the year of the week/)]);
  });

  it('RegexRouter renames only a topic that matches whole', () => {
    const route = step('RegexRouter', { regex: 'shop\\.(?<table>\\w+)', replacement: '${table}_v1' });
    expect(['shop.orders', 'old.shop.orders'].map((topic) => route({ topic }).topic)).toEqual([
      'orders_v1',
      'old.shop.orders',
    ]);
  });

  it('MessageTimestampRouter takes the first field that is there', () => {
    const keys = { 'message.timestamp.keys': 'ts,time' };
    const route = step('MessageTimestampRouter', keys);
    const values = [{ time: '2019-08-06' }, { ts: '2019-08-06T23:30:00.5-01:00', time: '2000-01-01' }];
    expect(values.map((value) => route({ value }).topic)).toEqual(['t-2019.08.06', 't-2019.08.07']);
    expect(() => route({ value: {} })).toThrow(/none of message.timestamp.keys/);
    const formats = { 'message.timestamp.format': 'd MMM uuuu', 'topic.timestamp.format': 'uuuuMM' };
    expect(
      step('MessageTimestampRouter', { ...keys, ...formats })({ value: { ts: '6 Aug 2019' } }).topic,
    ).toBe('t-201908');
  });
});
