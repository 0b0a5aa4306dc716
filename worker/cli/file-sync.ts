import fs from 'node:fs';
import path from 'node:path';
import { describeProblem } from '../../core/sdk/index.js';
import { InvalidConfigError } from '../runtime/config/validate.js';
import type { Applied, Removal } from '../runtime/connector-files.js';
import type { Worker } from '../runtime/worker.js';
import type { Review } from './review.js';

/** What a reading of the files has to tell. One that is no `info` holds until someone acts on it. */
export interface Note {
  readonly level: 'info' | 'warn' | 'error';
  readonly connector: string | undefined;
  readonly message: string;
}

export function isFolder(file: string): boolean {
  return fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** Whether reading these files and folders would read this file, if it were there. */
export function isUnder(paths: readonly string[], file: string): boolean {
  return paths.some((each) => [file, path.dirname(file)].includes(path.resolve(each)));
}

/** Brings a worker into line with the files under `paths`, as far as that undoes nothing else. */
export async function syncFiles(
  worker: Worker,
  paths: readonly string[],
  reviews: readonly Review[],
  prune: boolean,
): Promise<Note[]> {
  const invalid = reviews.filter(({ errors }) => errors.length > 0);
  const notes = invalid.map(notApplied);
  // Of two files that give one name, only the second is called invalid, and either may be the stray.
  const inDoubt = new Set(invalid.map(({ config }) => config?.name));
  for (const review of reviews)
    if (!inDoubt.has(review.config?.name)) notes.push(...(await apply(worker, review)));

  // A file that cannot be read may be the new home of any connector.
  if (invalid.length > 0) return notes;
  for (const [name, file] of worker.files.paths()) {
    if (!isUnder(paths, file) || reviews.some(({ config }) => config?.name === name)) continue;
    notes.push(...describeRemoval(name, file, await worker.files.withdraw(name, prune)));
  }
  return notes;
}

function notApplied({ file, config, errors }: Pick<Review, 'file' | 'config' | 'errors'>): Note {
  const message = `${file} is not applied, and its connector is left as it is. ${errors.map(describeProblem).join(' ')}`;
  return { level: 'error', connector: config?.name, message };
}

async function apply(
  worker: Worker,
  { file, config = {}, initialState = 'RUNNING' }: Review,
): Promise<Note[]> {
  const { name = '' } = config;
  try {
    const modifiedAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
    const comparison = await worker.files.apply(
      name,
      { path: path.resolve(file), config, modifiedAt },
      initialState,
    );
    const notes = describeComparison(name, file, comparison);
    const target = comparison.standing === 'deleted' ? undefined : worker.connector(name).stored.target;
    if (target === undefined || target === 'RUNNING' || target === initialState) return notes;
    const message = `It stays ${target.toLowerCase()}, as was asked. To start it: headrace connectors resume ${name}`;
    return [...notes, { level: 'warn', connector: name, message }];
  } catch (error) {
    if (!(error instanceof InvalidConfigError)) throw error;
    return [notApplied({ file, config, errors: [...error.problems] })];
  }
}

function describeComparison(name: string, file: string, { standing, differences }: Applied): Note[] {
  const keys = differences.map(({ key }) => key).join(', ');
  const note = (level: Note['level'], message: string): Note[] => [{ level, connector: name, message }];
  switch (standing) {
    case 'new':
    case 'same':
      return [];
    case 'file-changed':
      return note('info', `Applied the edit of ${file}: ${keys}.`);
    case 'deleted':
      return note(
        'warn',
        `It was deleted, so ${file} is not applied. Remove the file, or run: headrace connectors create ${file}`,
      );
    case 'outdated':
      return note(
        'warn',
        `${file} is an older copy of a file that has since been edited, and differs in ${keys}. It is not applied. ` +
          `Give this worker the newer file, or to go back, run: headrace connectors update ${file}`,
      );
    case 'worker-changed':
    case 'both-changed':
      return note(
        'warn',
        `Its config was not set by ${file}, and differs from it in ${keys}. The file is not applied. ` +
          `To keep the connector's config, run "headrace connectors export ${name} ${file}"; to take the file's, "headrace connectors update ${file}".`,
      );
  }
}

function describeRemoval(name: string, file: string, removal: Removal): Note[] {
  if (removal === 'gone') return [];
  const outcome = {
    deleted: 'so it is deleted. Its offsets stay.',
    kept: `but it is kept. To delete it, run with --prune, or: headrace connectors delete ${name}`,
    edited: `but it was changed since, so --prune leaves it. To delete it: headrace connectors delete ${name}`,
  }[removal];
  const level = removal === 'deleted' ? 'info' : 'warn';
  return [{ level, connector: name, message: `${file} no longer defines it, ${outcome}` }];
}
