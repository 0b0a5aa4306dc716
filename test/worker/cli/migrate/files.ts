import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/** Each file under a folder, with its digest and its time of change. */
export function filesUnder(dir: string) {
  const files = fs
    .readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  const describe = (file) =>
    `${createHash('sha1').update(fs.readFileSync(file)).digest('hex')} ${fs.statSync(file).mtimeMs}`;
  return Object.fromEntries(files.sort().map((file) => [path.relative(dir, file), describe(file)]));
}
