import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { expect } from 'vitest';

/** Gives lines to a Java program of this folder, and returns the lines that it prints. */
export function throughJava(program, classpaths, lines) {
  const args = [
    '-XX:TieredStopAtLevel=1',
    '-cp',
    classpaths.join(path.delimiter),
    path.join(import.meta.dirname, program),
  ];
  const input = lines.map((line) => `${line}\n`).join('');
  const { stdout, stderr, status } = spawnSync('java', args, { input, encoding: 'utf8', maxBuffer: 2 ** 28 });
  expect(status, stderr).toBe(0);
  return stdout.split('\n').slice(0, -1);
}
