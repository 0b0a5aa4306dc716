import fs from 'node:fs';
import path from 'node:path';
import { codeOf, getField, isStruct, messageOf, type Problem, type RawConfig } from '../../core/sdk/index.js';
import { readBounded } from '../runtime/config/bounded-file.js';
import { decodeText, parseJsonDocument } from '../runtime/config/json-text.js';
import { parseProperties } from '../runtime/config/properties.js';
import { toRawConfig, withName } from '../runtime/config/raw-config.js';
import { InvalidConfigError } from '../runtime/config/validate.js';

const STATES = ['RUNNING', 'PAUSED', 'STOPPED'] as const;
const FILE = '(file)';

export interface ConfigFile {
  readonly file: string;
  /** Undefined when the file could not be read; `errors` then says why. */
  readonly config: RawConfig | undefined;
  readonly errors: readonly Problem[];
  /** The `initial_state` of a file that wraps its config. */
  readonly initialState?: (typeof STATES)[number];
}

function isFolder(file: string): boolean {
  try {
    return fs.statSync(file).isDirectory();
  } catch {
    return false;
  }
}

/** The paths of a folder's configs, sorted. */
export function connectorFilesIn(folder: string): string[] {
  const names = fs.readdirSync(folder).filter((name) => /^[^.].*\.(json|properties)$/i.test(name));
  return names.sort().map((name) => path.join(folder, name));
}

/** The connectors in these files and folders. A connector that gives no name gets its file's. */
export function readConnectorFiles(paths: readonly string[]): ConfigFile[] {
  return paths.flatMap((given) => {
    if (!isFolder(given)) return readFile(given, true);
    const files = connectorFilesIn(given);
    if (files.length === 0) return unreadable(given, 'holds no .json or .properties file.');
    return files.map((file) => readFile(file, true));
  });
}

export function readWorkerFile(file: string): ConfigFile {
  return readFile(file, false);
}

function unreadable(file: string, message: string): ConfigFile {
  return { file, config: undefined, errors: [{ key: FILE, message }] };
}

function readFile(file: string, isConnector: boolean): ConfigFile {
  try {
    const bytes = readBounded(file);
    const isProperties =
      /\.properties$/i.test(file) ||
      (!/\.json$/i.test(file) && !decodeText(bytes)?.trimStart().startsWith('{'));
    const { config, ...rest } = isProperties ? { config: parseProperties(bytes) } : fromJson(bytes);
    return {
      file,
      config: isConnector ? withName(config, config.name ?? path.parse(file).name) : config,
      errors: [],
      ...rest,
    };
  } catch (error) {
    if (error instanceof InvalidConfigError) return { file, config: undefined, errors: error.problems };
    if (error instanceof SyntaxError) return unreadable(file, error.message);
    if (codeOf(error) === undefined) throw error;
    return unreadable(
      file,
      codeOf(error) === 'ENOENT' ? 'does not exist.' : `cannot be read: ${messageOf(error)}`,
    );
  }
}

/** Either the body of Connect's POST, `{"name", "config"}`, or the flat map of its PUT. */
function fromJson(bytes: Buffer): { config: RawConfig } & Pick<ConfigFile, 'initialState'> {
  const json = parseJsonDocument(bytes);
  if (!isStruct(json) || getField(json, 'config') === undefined) return { config: toRawConfig(json) };
  const config = toRawConfig(json.config);
  const { name, initial_state: state = 'RUNNING' } = toRawConfig({
    name: json.name ?? null,
    initial_state: json.initial_state ?? null,
  });
  const initialState = STATES.find((each) => each === state.trim().toUpperCase());
  if (!initialState)
    throw new InvalidConfigError([{ key: 'initial_state', message: 'must be RUNNING, PAUSED or STOPPED.' }]);
  return {
    config: name === undefined ? config : withName(config, name),
    initialState,
  };
}
