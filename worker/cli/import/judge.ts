import { describeProblem, type Problem, type RawConfig } from '../../../core/sdk/index.js';
import type { Plugins } from '../../runtime/config/plugins.js';
import { maskValues } from '../../runtime/config/secrets.js';
import { validateConnector } from '../../runtime/config/validate.js';
import type { Pair } from '../arguments.js';
import type { Listed } from './connect-api.js';
import { mapHosts } from './hosts.js';
import {
  needsWorkerConverters,
  withConverters,
  withoutRegistry,
  withSecretsInEnvironment,
} from './translate.js';

export const BORROWS =
  "uses its worker's converters, which Kafka Connect's REST API does not show. Give the properties file that sets key.converter and value.converter: --worker-properties connect-distributed.properties";

export interface Setting {
  readonly options: { readonly keepRegistry?: boolean; readonly mapHost?: readonly Pair[] };
  readonly oldWorker: RawConfig;
  readonly newWorker: RawConfig;
  readonly plugins: Plugins;
  readonly variables: Map<string, string>;
}

export interface Judged {
  readonly name: string;
  readonly original: RawConfig;
  /** As it is to be written. */
  readonly config: RawConfig;
  readonly errors: readonly Problem[];
  /** The errors too. */
  readonly notes: readonly string[];
}

/** Translates an old connector's config, and says what stands in its way here. */
export function judge(
  { name, config: original }: Listed,
  { options, oldWorker, newWorker, plugins, variables }: Setting,
): Judged {
  const explicit = withConverters(original, oldWorker);
  const { config: mapped, unmapped } = mapHosts(
    options.keepRegistry ? explicit.config : withoutRegistry(explicit.config),
    options.mapHost ?? [],
  );
  // Judged with its secrets in place, since the variables are not set yet.
  const { errors, warnings, plugin } = validateConnector(mapped, plugins, newWorker, { elsewhere: true });
  const config = withSecretsInEnvironment(
    name,
    mapped,
    maskValues(plugin?.connector.config, mapped, plugins),
    variables,
  );
  const foreign = unmapped.filter((host) => !/^(localhost|[\d.]+|\[.*)$/.test(host) && !host.includes('.'));
  const notes = [
    ...[...errors, ...warnings].map(describeProblem),
    ...explicit.notes,
    ...(needsWorkerConverters(config) ? [`It ${BORROWS}`] : []),
    ...foreign.map(
      (host) =>
        `The host "${host}" may be known only where the old worker runs. To change it: --map-host ${host}=NEW`,
    ),
  ];
  return { name, original, config, errors, notes };
}
