import fs from 'node:fs';
import path from 'node:path';
import { parseLines } from 'dot-properties';
import { codeOf, getField, isStruct, messageOf, type Problem, type RawConfig } from '../../core/sdk/index.js';
import { decodeText, parseJsonDocument } from '../runtime/config/json-text.js';
import { toRawConfig, withName } from '../runtime/config/raw-config.js';
import { InvalidConfigError } from '../runtime/config/validate.js';

const MAX_FILE_BYTES = 2 ** 20;
const FILE = '(file)';

export interface ConfigFile {
  readonly file: string;
  /** Undefined when the file could not be read; `errors` then says why. */
  readonly config: RawConfig | undefined;
  readonly errors: readonly Problem[];
  /** It asks for `"initial_state": "PAUSED"`. */
  readonly startsPaused?: boolean;
}

function isFolder(file: string): boolean {
  try {
    return fs.statSync(file).isDirectory();
  } catch {
    return false;
  }
}

/** The connectors in these files and folders. A connector that gives no name gets its file's. */
export function readConnectorFiles(paths: readonly string[]): ConfigFile[] {
  return paths.flatMap((given) => {
    if (!isFolder(given)) return readFile(given, true);
    const names = fs.readdirSync(given).filter((name) => /^[^.].*\.(json|properties)$/i.test(name));
    if (names.length === 0) return unreadable(given, 'holds no .json or .properties file.');
    return names.sort().map((name) => readFile(path.join(given, name), true));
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
    const { config, ...rest } = isProperties ? { config: fromProperties(bytes) } : fromJson(bytes);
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

/** A pipe or a device tells no size, so the bound is on the reading. */
function readBounded(file: string): Buffer {
  const buffer = Buffer.alloc(MAX_FILE_BYTES + 1);
  const descriptor = fs.openSync(file, 'r');
  try {
    let filled = 0;
    for (let read = 1; read > 0 && filled < buffer.length; filled += read)
      read = fs.readSync(descriptor, buffer.subarray(filled));
    if (filled > MAX_FILE_BYTES)
      throw new SyntaxError(`is over ${MAX_FILE_BYTES} bytes, which no config is.`);
    return buffer.subarray(0, filled);
  } finally {
    fs.closeSync(descriptor);
  }
}

function fromProperties(bytes: Buffer): RawConfig {
  // Java reads these files as Latin-1, and editors save them as UTF-8.
  const lines = parseLines(decodeText(bytes) ?? bytes.toString('latin1'));
  return Object.fromEntries(
    lines.flatMap((line) => (typeof line === 'string' ? [] : [[line[0] ?? '', line[1] ?? '']])),
  );
}

/** Either the body of Connect's POST, `{"name", "config"}`, or the flat map of its PUT. */
function fromJson(bytes: Buffer): { config: RawConfig; startsPaused?: boolean } {
  const json = parseJsonDocument(bytes);
  if (!isStruct(json) || getField(json, 'config') === undefined) return { config: toRawConfig(json) };
  const config = toRawConfig(json.config);
  const { name, initial_state: state = 'RUNNING' } = toRawConfig({
    name: json.name ?? null,
    initial_state: json.initial_state ?? null,
  });
  if (!/^(running|paused)$/i.test(state))
    throw new InvalidConfigError([{ key: 'initial_state', message: 'must be RUNNING or PAUSED.' }]);
  return {
    config: name === undefined ? config : withName(config, name),
    startsPaused: state.toUpperCase() === 'PAUSED',
  };
}
