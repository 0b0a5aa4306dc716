import { type Findings, type Problem, type RawConfig } from '../../core/sdk/index.js';
import {
  reviewWorkerConfig,
  type WorkerCheck,
  type WorkerCheckOptions,
} from '../runtime/config/check-worker.js';
import type { Plugins } from '../runtime/config/plugins.js';
import { quotesIn } from '../runtime/config/properties.js';
import { PROVIDERS } from '../runtime/config/providers.js';
import type { CheckOptions } from '../runtime/config/references.js';
import { problemRedactor } from '../runtime/config/secrets.js';
import { validateConnector, type Validation } from '../runtime/config/validate.js';
import { type ConfigFile, readConnectorFiles, readWorkerFile } from './config-files.js';
import { UsageError } from './exit.js';
import { printable } from './output.js';

/** A config file and everything that is wrong with it. */
export interface Review
  extends Omit<ConfigFile, 'errors'>, Findings, Partial<Omit<Validation, keyof Findings>> {}

export interface WorkerConfigOptions extends WorkerCheckOptions {
  readonly workerConfig?: string;
}

export async function reviewWorkerFile(options: WorkerConfigOptions): Promise<Review & WorkerCheck> {
  const file = options.workerConfig;
  const read = file === undefined ? { file: '', config: {}, errors: [] } : readWorkerFile(file);
  const review = await reviewWorkerConfig(read.config ?? {}, options);
  return { ...review, file: read.file, errors: [...read.errors, ...review.errors] };
}

export function reviewConnectorFiles(
  paths: readonly string[],
  plugins: Plugins,
  worker: Review,
  options: CheckOptions = {},
): Review[] {
  // What is wrong with the worker's config is said once, not again for each connector.
  const sound = Object.entries(worker.config ?? {}).filter(
    ([key]) => worker.errors.length === 0 || key.startsWith(PROVIDERS),
  );
  const defaults: RawConfig = Object.fromEntries(sound);
  const fileOf = new Map<string, string>();
  return readConnectorFiles(paths).map((read): Review => {
    if (!read.config) return { ...read, errors: [...read.errors], warnings: [] };
    const validation = validateConnector(read.config, plugins, defaults, options);
    validation.warnings.push(...quotedValues(read.file, read.config).map(problemRedactor([])));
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

function quotedValues(file: string, config: RawConfig): Problem[] {
  return Object.entries(/\.properties$/i.test(file) ? config : {}).flatMap(([key, text]) => {
    const message = quotesIn(text);
    return message ? { key, message } : [];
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
