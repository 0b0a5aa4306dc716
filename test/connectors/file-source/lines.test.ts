import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/file-source/index.ts';
import { READ_BYTES } from '../../../connectors/file-source/line-reader.ts';
import { FatalError, parseConfig, settingsFrom } from '../../../core/sdk/index.ts';
import { until } from '../../support/until.ts';
import { logFile } from './tail.ts';

const ENCODINGS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a BOM': (text) => Buffer.from(`\uFEFF${text}`),
  'UTF-16LE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
};

describe.each(Object.entries(ENCODINGS))('in %s', (_name, encode) => {
  it('gives the lines that a plain split gives, though stopped after every batch', async () => {
    // U+0A41 beside U+4100 holds the bytes of a newline in UTF-16.
    const unit = fc.constantFrom('a', 'é', '😀', '\u0a41', '\u4100', '\uFFFD', '\n', '\r\n', '\r');
    await fc.assert(
      fc.asyncProperty(fc.string({ unit, maxLength: 12 }), async (text) => {
        const log = logFile({ 'batch.size': '2' });
        log.append(encode(text));
        for (let before = -1; before < log.lines.length;) {
          before = log.lines.length;
          await log.once({ afterBatch: ({ records }) => records.length > 0 });
        }
        const expected = text.split(/\r\n|\n|\r/);
        expect(log.lines).toEqual(expected.at(-1) === '' ? expected.slice(0, -1) : expected);
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it('keeps a character and a CRLF whole when a read ends inside them', async () => {
    const width = encode('aa').length - encode('a').length;
    for (let short = 1; short <= 9; short++) {
      const log = logFile();
      const long = `${'a'.repeat(READ_BYTES / width - short)}😀`;
      log.append(encode(`${long}\r\nnext\r\n`));
      await log.once();
      expect(log.lines.map((line) => (line === long ? 'long' : line.slice(-9)))).toEqual(['long', 'next']);
    }
  });

  it('holds back a line until its end is written', async () => {
    const log = logFile();
    const bytes = encode('first\nsecond 😀\n');
    log.append(bytes.subarray(0, -3));
    await log.follow();
    await log.arrived(1);
    log.append(bytes.subarray(-3));
    await log.arrived(2);
    expect(log.lines).toEqual(['first', 'second 😀']);
  });

  it('rejects a line past the bound once, and reads on', async () => {
    const log = logFile({ 'max.line.bytes': '100' });
    log.append(encode(`a\n${'x'.repeat(3 * READ_BYTES)}\r\nb\n`));
    const { rejected } = await log.once({ tolerate: true });
    expect(log.lines).toEqual(['a', 'b']);
    expect(rejected.map(String)).toEqual([expect.stringMatching(/Line 2 of .*app\.log.*max\.line\.bytes/)]);
  });
});

it('makes string records with upstream’s position, blank lines and stack traces included', async () => {
  const log = logFile();
  const text = 'Error: größe\n\tat main (a.js:1)\n\nend\n';
  log.append(text);
  const records = [];
  await log.once({ afterBatch: (batch) => void records.push(...batch.records) });
  expect(log.lines).toEqual(['Error: größe', '\tat main (a.js:1)', '', 'end']);
  expect(records[0]).toMatchObject({ topic: 'logs', key: null, valueSchema: { type: 'string' } });
  expect(log.positions.at(-1)).toMatchObject({
    partition: { filename: log.file },
    offset: { position: Buffer.byteLength(text) },
  });
});

it('bounds a batch by lines and by bytes, and delivers a line of 5 MB', async () => {
  const log = logFile({ 'batch.size': '300' });
  log.append('a\n'.repeat(1000) + `${'b'.repeat(9999)}\n`.repeat(400));
  await log.once({
    afterBatch({ records }) {
      expect(records.length).toBeLessThanOrEqual(300);
      expect(records.reduce((sum, { value }) => sum + value.length, 0)).toBeLessThanOrEqual(READ_BYTES);
    },
  });
  log.append(`${'c'.repeat(5_000_000)}\n`);
  await log.once();
  expect([log.lines.length, log.lines.at(-1).length]).toEqual([1401, 5_000_000]);
});

it('stops at invalid UTF-8 with the lines before it delivered, and skips it when that is tolerated', async () => {
  const log = logFile();
  log.append(Buffer.from('one\ncaf\xe9\nthree\n', 'latin1'));
  await expect(log.once()).rejects.toThrow(`Line 2 of ${log.file} (at byte 4) is not valid UTF-8`);
  expect(log.lines).toEqual(['one']);
  expect((await log.once({ tolerate: true })).rejected).toHaveLength(1);
  expect(log.lines).toEqual(['one', 'three']);
});

it('does not take the rest of an overlong line for a line after a restart', async () => {
  const log = logFile({ 'max.line.bytes': '5' });
  log.append('far too long');
  const { stop } = await log.follow({ tolerate: true });
  await until('the line to be skipped', () => log.positions.at(-1)?.offset.skipping);
  await stop();
  log.append(' end\nok\n');
  await log.once();
  expect(log.lines).toEqual(['ok']);
});

it('refuses UTF-16 that has no byte-order mark', async () => {
  const log = logFile();
  log.append(Buffer.from('one\n', 'utf16le'));
  await expect(log.once()).rejects.toThrow(/UTF-16 without a byte-order mark/);
});

describe('under once', () => {
  it('stops at the size it first saw, and leaves a line that has grown since', async () => {
    const log = logFile();
    log.append('one\ntw');
    await log.once({ afterBatch: ({ records }) => void (records.length > 0 && log.append('o\nthree\n')) });
    expect(log.lines).toEqual(['one']);
    await log.once();
    expect(log.lines).toEqual(['one', 'two', 'three']);
  });

  it.each(['\n', '\r\n'])('makes no blank record of a last line’s late %j', async (end) => {
    const log = logFile();
    log.append('one');
    await log.once();
    log.append(`${end}${end}two${end}`);
    await log.once();
    expect(log.lines).toEqual(['one', '', 'two']);
  });

  it('fails for a missing file', async () => {
    await expect(logFile().once()).rejects.toThrow(/app\.log does not exist \(file\)/);
  });
});

it('waits for a file that does not exist yet, and says so', async () => {
  const log = logFile();
  const { seen } = await log.follow();
  await until('the status', () => seen.waiting.at(-1)?.includes('to be created'));
  log.append('here\n');
  await log.arrived(1);
  expect([log.lines, seen.waiting.at(-1)]).toEqual([['here'], undefined]);
});

describe('a bare position', () => {
  it.each([
    ['at the end of a line', 4, ['two', 'three']],
    ['inside a line', 6, ['two', 'three']],
    ['at the end of the file', 14, []],
    ['past the end of the file', 99, ['one', 'two', 'three']],
  ])('%s', async (_where, position, expected) => {
    const log = logFile();
    log.append('one\ntwo\nthree\n');
    log.positions.push({ partition: { filename: log.file }, offset: { position } });
    await log.once();
    await log.once();
    expect(log.lines).toEqual(expected);
  });

  it('is what an edited position becomes', async () => {
    const log = logFile();
    log.append('one\ntwo\n');
    await log.once();
    log.positions.at(-1).offset.position = 4;
    await log.once();
    expect(log.lines).toEqual(['one', 'two', 'two']);
    log.positions.at(-1).offset.position = -1;
    await expect(log.once()).rejects.toThrow(/needs a "position"/);
  });
});

it('refuses standard input by name', () => {
  expect(parseConfig(connector.config, { topic: 't' }).errors).toEqual([
    { key: 'file', message: expect.stringContaining('Standard input') },
  ]);
});

it('checks the file without reading it', async () => {
  const { file } = logFile();
  const warnings = [];
  const check = (name) =>
    connector.check(settingsFrom(connector.config, { file: name, topic: 't' }), {
      log: { warn: (message) => warnings.push(message) },
    });
  await check(file);
  fs.writeFileSync(file, '');
  await check(file);
  expect(warnings).toEqual([expect.stringContaining('does not exist')]);
  await expect(check('/dev/null')).rejects.toThrow(/is a pipe or device/);
  await expect(check(path.join(file, 'inside'))).rejects.toThrow(FatalError);
});
