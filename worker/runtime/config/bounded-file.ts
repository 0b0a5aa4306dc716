import fs from 'node:fs';

const MAX_FILE_BYTES = 2 ** 20;

/** Reads a file of settings. A pipe or a device tells no size, so the bound is on the reading. */
export function readBounded(file: string): Buffer {
  const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES + 1);
  const descriptor = fs.openSync(file, 'r');
  try {
    let filled = 0;
    for (let read = 1; read > 0 && filled < buffer.length; filled += read)
      read = fs.readSync(descriptor, buffer.subarray(filled));
    if (filled > MAX_FILE_BYTES)
      throw new SyntaxError(`is over ${MAX_FILE_BYTES} bytes, which no config is.`);
    return buffer.subarray(0, filled);
  } finally {
    fs.closeSync(descriptor);
  }
}
