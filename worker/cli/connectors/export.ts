import fs from 'node:fs';
import path from 'node:path';
import { stringify as toProperties } from 'dot-properties';
import { FatalError, messageOf, type RawConfig } from '../../../core/sdk/index.js';
import type { FileBody, VersionBody } from '../../rest/history-routes.js';
import { MASK } from '../../runtime/config/notation.js';
import { saltIn, withoutSalt, withSalt } from '../../runtime/config/salts.js';
import { restoreSecrets } from '../../runtime/config/secrets.js';
import type { Comparison } from '../../runtime/connector-files.js';
import { type Api, type ApiOptions, withApi } from '../api.js';
import { type ConfigFile, readConnectorFiles } from '../config-files.js';
import { UsageError } from '../exit.js';
import { printable } from '../output.js';
import { newVariable } from '../variables.js';
import { done } from './named.js';

export interface ExportOptions extends ApiOptions {
  readonly withSecrets?: boolean;
}

interface Exported {
  readonly config: RawConfig;
  /** The environment variables that now stand for secrets. */
  readonly variables: readonly string[];
}

export async function exportConnector(
  name: string,
  file: string | undefined,
  options: ExportOptions,
): Promise<void> {
  if (options.withSecrets && options.dataDir === undefined)
    throw new UsageError('--with-secrets goes with --data-dir: a running worker shows no secret.');
  if (file !== undefined && !/\.(json|properties)$/i.test(file))
    throw new UsageError(`${file} must end in .json or .properties.`);
  const old = file !== undefined && fs.existsSync(file) ? readConnectorFiles([file])[0] : undefined;
  if (old?.config && old.config.name !== name)
    throw new UsageError(`${file} defines connector "${old.config.name}". Name another file.`);

  await withApi(options, async (api, worker) => {
    const [{ version, config: shown }] = await api<[VersionBody]>('GET', ['connectors', name, 'history']);
    const { config, variables } =
      options.withSecrets && worker
        ? { config: worker.connector(name).stored.config, variables: [] }
        : withoutMasks(name, shown, await stillTrue(api, name, old?.config));
    const text = render(name, config, file, old);
    if (file === undefined) console.log(text);
    else {
      replaceFile(file, `${text}\n`, options.withSecrets);
      const known = await api<FileBody[]>('GET', ['connector-files']);
      // A reference must not replace a working secret until someone has seen to it that it resolves.
      if (
        variables.length === 0 &&
        known.some((each) => each.name === name && each.path === path.resolve(file))
      )
        await api('PUT', ['connector-files', name], { body: { version } });
      done(options, name, `written to ${file}`);
    }
    if (variables.length === 0) return;
    const advice = `Secrets are left out. Give the worker config.providers=env, and ${variables.join(', ')} in its environment`;
    console.error(printable(`${advice}; then run: headrace connectors update ${file ?? 'FILE'}`));
  });
}

/** The part of a file that agrees with the connector, secrets included. */
async function stillTrue(
  api: Api,
  name: string,
  config: RawConfig | undefined,
): Promise<Map<string, string>> {
  if (!config) return new Map();
  const { differences } = await api<Comparison>('POST', ['connectors', name, 'diff'], { body: config });
  return new Map(
    Object.entries(config).filter(([key]) => !differences.some((each) => each.key === withoutSalt(key))),
  );
}

/** A secret that the file holds already stays in it. Any other becomes a reference. */
function withoutMasks(name: string, shown: RawConfig, inFile: ReadonlyMap<string, string>): Exported {
  const kept = Object.entries(shown).map(([key, text]): [string, string] => [key, inFile.get(key) ?? text]);
  const masked = new Set(
    restoreSecrets(undefined, Object.fromEntries(kept), {}).problems.map(({ key }) => key),
  );
  const variables = new Set<string>();
  const reference = (key: string): string => {
    const variable = newVariable(name, key, variables);
    variables.add(variable);
    return `\${env:${variable}}`;
  };
  const entries = kept.map(([key, text]): [string, string] => {
    if (!masked.has(key)) return [key, text];
    if (!saltIn(key)?.includes(MASK)) return [key, reference(key)];
    const [own] =
      [...inFile].find(
        ([each, its]) => !each.includes(MASK) && withoutSalt(each) === withoutSalt(key) && its === text,
      ) ?? [];
    return [own ?? withSalt(key, reference('salt')), text];
  });
  return { config: Object.fromEntries(entries), variables: [...variables] };
}

function render(name: string, config: RawConfig, file = '', old?: ConfigFile): string {
  if (/\.properties$/i.test(file))
    return toProperties(Object.entries(config), { keySep: '=', lineWidth: null });
  const state = old?.initialState === 'RUNNING' ? undefined : old?.initialState;
  return JSON.stringify({ name, initial_state: state, config }, null, 2);
}

/** In one step, so that a worker which watches the file never reads half of it. A link is followed. */
function replaceFile(file: string, text: string, isPrivate = false): void {
  const old = fs.statSync(file, { throwIfNoEntry: false });
  const target = old ? fs.realpathSync(file) : file;
  const scratch = path.join(path.dirname(target), `.${path.basename(target)}.${process.pid}`);
  try {
    fs.writeFileSync(scratch, text, { mode: isPrivate ? 0o600 : old?.mode, flag: 'wx', flush: true });
    fs.renameSync(scratch, target);
  } catch (error) {
    fs.rmSync(scratch, { force: true });
    throw new FatalError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}
