import fs from 'node:fs/promises';

/** Brackets alone make no glob, since they are common in the names of files. */
export const GLOB = /[*?]|\{.*,.*\}/;

/** Whether `file` is a glob, a folder or an archive, rather than one file to follow. */
export async function namesMany(file: string): Promise<boolean> {
  const stats = await fs.stat(file).catch(() => undefined);
  if (file.endsWith('.gz')) return true;
  return stats ? stats.isDirectory() : GLOB.test(file) || file.endsWith('/');
}
