import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { expect, it } from 'vitest';
import { headrace, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';

const digest = (content) => createHash('sha256').update(content).digest('hex');

it('alters no byte of a load that fills its buffers many times over', async () => {
  const cwd = tempDir();
  const lines = Array.from(
    { length: 60_000 },
    (_, at) => `${at} é ${digest(`${at}`).repeat(at % 23)}\n`,
  ).join('');
  fs.writeFileSync(`${cwd}/in.txt`, lines);
  const configs = writeConfigs(cwd, {
    in: { 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 't', 'batch.size': 1000 },
    out: { 'connector.class': 'FileStreamSink', file: 'out.txt', topics: 't' },
  });
  expect((await headrace(['run', configs, '--once'], { cwd })).code).toBe(0);
  expect(digest(fs.readFileSync(`${cwd}/out.txt`))).toBe(digest(lines));
});
