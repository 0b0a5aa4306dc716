import fs from 'node:fs';
import type { FileBody } from '../../rest/history-routes.js';
import type { Comparison } from '../../runtime/connector-files.js';
import { type Api, type ApiOptions, withApi } from '../api.js';
import { EXIT } from '../exit.js';
import { isUnder } from '../file-sync.js';
import { printable, show, table } from '../output.js';
import { readableFiles } from './readable-files.js';

interface Row extends FileBody {
  readonly standing: Comparison['standing'] | 'removed';
  readonly differences: Comparison['differences'];
}

const MEANINGS: Record<Row['standing'], string> = {
  same: 'is the same',
  new: 'is new: the worker has no such connector',
  deleted: 'is not applied: the connector was deleted',
  removed: 'no longer defines it',
  'file-changed': 'has an edit that is yet to be applied',
  'worker-changed': 'is not applied: the connector has another config',
  'both-changed': 'is not applied: both it and the connector have changed',
};

async function compareAll(api: Api, given: readonly string[]): Promise<Row[]> {
  const known = await api<FileBody[]>('GET', ['connector-files']);
  const present = [...new Set(known.map((each) => each.path))].filter((each) => fs.existsSync(each));
  const rows: Row[] = [];
  for (const { file, config = {} } of readableFiles(given.length > 0 ? given : present)) {
    const { name = '' } = config;
    const comparison = await api<Comparison>('POST', ['connectors', name, 'diff'], { body: config });
    rows.push({ name, path: file, ...comparison });
  }
  const names = await api<string[]>('GET', ['connectors']);
  const removed = known.filter(
    (each) =>
      (given.length === 0 || isUnder(given, each.path)) &&
      names.includes(each.name) &&
      !rows.some(({ name }) => name === each.name),
  );
  return [...rows, ...removed.map((each): Row => ({ ...each, standing: 'removed', differences: [] }))];
}

function describe({ name, path: file, standing, differences }: Row): string {
  const heading = printable(`${name}: ${file} ${MEANINGS[standing]}.`);
  if (differences.length === 0) return heading;
  const rows = differences.map(({ key, file: theirs, worker: ours }) => [
    `  ${key}`,
    theirs ?? '(not set)',
    ours ?? '(not set)',
    theirs === ours ? '(the secrets differ)' : '',
  ]);
  return `${heading}\n${table([['  KEY', 'FILE', 'CONNECTOR', ''], ...rows])}`;
}

export function diff(paths: readonly string[], options: ApiOptions): Promise<void> {
  return withApi(options, async (api) => {
    const rows = await compareAll(api, paths);
    show(options, rows, () => rows.map(describe).join('\n') || 'No file defines a connector. Name one.');
    if (rows.some(({ standing }) => standing !== 'same')) process.exitCode = EXIT.failed;
  });
}
