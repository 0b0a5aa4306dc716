import { type Findings, type Problem, type RawConfig } from '../../core/sdk/index.js';
import type { Plugins } from '../runtime/config/plugins.js';
import { validateConnector, type Validation } from '../runtime/config/validate.js';
import { checkWorkerConfig } from '../runtime/config/worker-config.js';
import { type ConfigFile, readConnectorFiles, readWorkerFile } from './config-files.js';
import { UsageError } from './exit.js';
import { printable } from './output.js';

/** A config file and everything that is wrong with it. */
export interface Review
  extends Omit<ConfigFile, 'errors'>, Findings, Partial<Omit<Validation, keyof Findings>> {}

export interface WorkerConfigOptions {
  readonly workerConfig?: string;
  readonly embedded?: boolean;
}

export function reviewWorkerFile({ workerConfig: file, embedded }: WorkerConfigOptions): Review {
  const read = file === undefined ? { file: '', config: {}, errors: [] } : readWorkerFile(file);
  const entries = Object.entries(read.config ?? {}).filter(
    ([key]) => !(embedded && key === 'bootstrap.servers'),
  );
  const config = Object.fromEntries(entries);
  const { errors, warnings } = checkWorkerConfig(config);
  return { file: read.file, config, errors: [...read.errors, ...errors], warnings };
}

export function reviewConnectorFiles(paths: readonly string[], plugins: Plugins, worker: Review): Review[] {
  // What is wrong with the worker's config is said once, not again for each connector.
  const defaults: RawConfig = worker.errors.length > 0 ? {} : (worker.config ?? {});
  const fileOf = new Map<string, string>();
  return readConnectorFiles(paths).map((read): Review => {
    if (!read.config) return { ...read, errors: [...read.errors], warnings: [] };
    const validation = validateConnector(read.config, plugins, defaults);
    const name = read.config.name ?? '';
    const twin = fileOf.get(name);
    if (twin === undefined) fileOf.set(name, read.file);
    else
      validation.errors.push({
        key: 'name',
        message: `"${name}" is also the name in ${twin}. Each connector needs its own.`,
      });
    return { ...read, ...validation };
  });
}

export function describeReview({ file, errors, warnings }: Review): string {
  const lines = (label: string, problems: readonly Problem[]): string[] =>
    problems.map(({ key, message }) => `  ${label}  ${key}: ${message}`);
  return printable(
    [
      `${file}: ${errors.length > 0 ? 'invalid' : 'valid'}`,
      ...lines('error  ', errors),
      ...lines('warning', warnings),
    ].join('\n'),
  );
}

/** Throws, listing every problem of every invalid file. */
export function insistOnValid(reviews: readonly Review[]): void {
  const invalid = reviews.filter(({ errors }) => errors.length > 0);
  if (invalid.length > 0) throw new UsageError(invalid.map(describeReview).join('\n'));
}
