// Makes a clone runnable: installs when the lock file is newer than what is installed, and builds.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '..');
const changedAt = (file) => statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installed = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json');

if (!installed) console.log('Installing dependencies (first run only)...');
const args = installed
  ? ['scripts/build.js']
  : [process.env.npm_execpath, 'ci', '--include=dev', '--loglevel=error', '--no-fund', '--no-audit'];
process.exit(spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' }).status ?? 1);
