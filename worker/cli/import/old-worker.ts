import { describeProblem, type RawConfig } from '../../../core/sdk/index.js';
import type { Api } from '../api.js';
import type { Pair } from '../arguments.js';
import { readWorkerFile } from '../config-files.js';
import { UsageError } from '../exit.js';
import { ConnectApi } from './connect-api.js';
import { mapAddresses } from './hosts.js';
import { parseUrl, remoteApi, withoutLogin } from './remote.js';
import { registriesOf, withConverters } from './translate.js';

export function oldConnect(from: string): ConnectApi {
  const url = parseUrl(from, '--from');
  return new ConnectApi(`Kafka Connect at ${withoutLogin(url)}`, remoteApi('Kafka Connect', url));
}

export function readOldProperties(file: string | undefined): RawConfig {
  if (file === undefined) return {};
  const { config, errors } = readWorkerFile(file);
  if (config) return config;
  throw new UsageError(`${file}: ${errors.map(describeProblem).join(' ')}`);
}

/** The registry that these connectors use, if any. `given` overrides its address and login. */
export function oldRegistry(
  configs: readonly RawConfig[],
  worker: RawConfig,
  hosts: readonly Pair[],
  given: string | undefined,
): Api | undefined {
  const name = 'The schema registry';
  if (given !== undefined) return remoteApi(name, parseUrl(given, '--registry'));
  const found = configs.flatMap((config) => registriesOf(withConverters(config, worker).config));
  const urls = [...new Set(found.map(({ url }) => mapAddresses(url, hosts).replace(/\/$/, '')))];
  const [url, other] = urls;
  if (url === undefined) return undefined;
  const login = found.find((each) => each.login)?.login;
  if (other !== undefined || `${url}${login}`.includes('${')) {
    throw new UsageError(
      'The connectors name several schema registries, or name theirs through a config provider. Give the one to copy as --registry http://user:password@host:port, or pass --keep-registry.',
    );
  }
  return remoteApi(name, parseUrl(url, 'schema.registry.url'), login);
}
