// Builds the web console into static files, which the REST server reads from dist/ whether it runs from there or from bundle/.
import path from 'node:path';
import { build } from 'esbuild';

const root = path.resolve(import.meta.dirname, '..');

export async function buildConsole() {
  await build({
    absWorkingDir: path.join(root, 'worker/console'),
    entryPoints: [
      { in: 'main.ts', out: 'console' },
      { in: 'styles/index.css', out: 'console' },
      'index.html',
      'icon.svg',
    ],
    outdir: path.join(root, 'dist/worker/console'),
    loader: { '.html': 'copy', '.svg': 'copy' },
    banner: {
      js: '/*! Includes uPlot, (c) Leon Sorokin, under the MIT licence: https://github.com/leeoniya/uPlot */',
    },
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    logLevel: 'warning',
  });
}
