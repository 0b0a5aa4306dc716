import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { formatSettings } from '../../../../connectors/lake-sink/formats/config.ts';
import { openFormat } from '../../../../connectors/lake-sink/formats/open.ts';
import { readFile } from '../../../../connectors/lake-sink/formats/read.ts';
import { defineConfig, settingsFrom } from '../../../../core/sdk/index.ts';
import { tempDir } from '../../../support/temp-dir.ts';

export const settingsOf = (config = {}) => settingsFrom(defineConfig(formatSettings), config);

export const struct = (fields, traits = {}) => ({
  type: 'struct',
  fields: (Array.isArray(fields) ? fields : Object.entries(fields)).map(([name, schema]) => ({
    name,
    schema,
  })),
  ...traits,
});
export const optional = (schema) => ({
  ...(typeof schema === 'string' ? { type: schema } : schema),
  optional: true,
});

export async function openEncoder(name, schema, config = {}) {
  const memory = { bytes: 0 };
  const format = await openFormat(settingsOf(config), name);
  return { format, memory, encoder: format.open(schema, memory) };
}

export function save(pieces, name: string): string {
  const file = path.join(tempDir(), name);
  fs.writeFileSync(file, Buffer.concat(pieces));
  return file;
}

/** Writes one file, draining half way as a task short of memory would, and checks the meter. */
export async function writeFile(
  name,
  schema,
  rows,
  config = {},
  drainAt = rows.length >> 1,
): Promise<string> {
  const { format, memory, encoder } = await openEncoder(name, schema, config);
  const pieces = [];
  for (const [index, row] of rows.entries()) {
    if (index === drainAt) pieces.push(...encoder.drain());
    encoder.append(row);
  }
  expect(memory.bytes).toBe(encoder.bufferedBytes);
  pieces.push(...encoder.finish());
  expect(memory.bytes).toBe(0);
  return save(pieces, `data${format.extension}`);
}

export async function readBack(name, file: string | Buffer, config = {}) {
  const bytes = typeof file === 'string' ? fs.readFileSync(file) : file;
  const source = { size: bytes.length, read: async (start, length) => bytes.subarray(start, start + length) };
  const { batches, ...about } = await readFile(source, name, {
    ...settingsOf(config),
    'csv.delimiter': undefined,
  });
  const rows = [];
  for await (const batch of batches) rows.push(...batch);
  return { ...about, rows };
}
