import { execFile, spawnSync } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { cached, missing, onPath } from './programs.ts';

const READERS = [
  'pyarrow',
  'fastavro',
  'cramjam',
  'zstandard',
  'backports.zstd; python_version < "3.14"',
  'pyiceberg',
];

const folder =
  onPath('python3') &&
  cached('python-readers-1', (dir) => {
    console.log(`Installing ${READERS.join(' ')} into ${dir}`);
    const args = ['-m', 'pip', 'install', '-q', '--no-compile', '--target', dir, ...READERS];
    return spawnSync('python3', args, { stdio: 'inherit' }).status === 0;
  });

export const noPython = missing('pyarrow, fastavro and pyiceberg (installed with pip)', folder);

/** Runs a Python program, given as text or as a `.py` file, and returns what it prints. */
export async function python(program: string, ...args: string[]): Promise<string> {
  const source = path.extname(program) === '.py' ? [program] : ['-c', program];
  const env = { ...process.env, PYTHONPATH: folder, PYTHONUTF8: '1', AWS_EC2_METADATA_DISABLED: 'true' };
  const { stdout } = await promisify(execFile)('python3', [...source, ...args], { env, maxBuffer: 2 ** 28 });
  return stdout;
}
