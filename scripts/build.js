// Compiles the source into dist/. Worker threads cannot load TypeScript, so everything runs from there.
import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '..');
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
// Types are checked by `npm run typecheck`; leaving that out makes the build several times faster.
const { status } = spawnSync(process.execPath, [tsc, '--noCheck'], { cwd: root, stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);
chmodSync(path.join(root, 'dist/worker/cli/main.js'), 0o755);
