import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { FatalError, getField, isStruct, messageOf, type Value } from '../../../core/sdk/index.js';
import { parseJsonDocument } from './json-text.js';

const MODULE_FILE = /^[^.].*\.m?js$/;
const PACKAGE_NAME = /^(@[\w.-]+\/)?\w[\w.-]*$/;

/**
 * The modules that `plugin.path` names. An entry is a file, a package's folder, a folder of those, or the name of a
 * package that is installed above the working directory. An entry with none, such as a folder of jars, is a warning.
 */
export function pluginModules(entries: readonly string[], warn: (message: string) => void): string[] {
  const files = entries.flatMap((entry) => {
    const place = fs.existsSync(entry) ? path.resolve(entry) : installed(entry);
    const found = place === undefined ? [] : modulesAt(place);
    if (found.length > 0) return found;
    if (place === undefined && MODULE_FILE.test(path.basename(entry)))
      throw new FatalError(`"${entry}" does not exist. A relative path starts at the working directory.`);
    const why =
      place === undefined
        ? 'is neither a path nor an installed package'
        : 'holds no .js or .mjs file and no package';
    warn(`"${entry}" ${why}, so nothing is loaded from it. Jars are not needed.`);
    return [];
  });
  return [...new Set(files.map((file) => pathToFileURL(fs.realpathSync(file)).href))];
}

function installed(name: string): string | undefined {
  if (!PACKAGE_NAME.test(name)) return undefined;
  for (let folder = process.cwd(); ; folder = path.dirname(folder)) {
    const place = path.join(folder, 'node_modules', name);
    if (isPackage(place)) return place;
    if (folder === path.dirname(folder)) return undefined;
  }
}

function isPackage(folder: string): boolean {
  return fs.existsSync(path.join(folder, 'package.json'));
}

function modulesAt(place: string): string[] {
  if (fs.statSync(place).isFile()) return place.endsWith('.jar') ? [] : [place];
  const entry = isPackage(place) ? entryOf(place) : undefined;
  if (entry !== undefined) return [entry];
  const children = fs
    .readdirSync(place)
    .sort()
    .map((name) => path.join(place, name));
  return children.flatMap((child) => {
    if (isPackage(child)) return entryOf(child) ?? [];
    return MODULE_FILE.test(path.basename(child)) ? child : [];
  });
}

/** Undefined where package.json only gives a folder of plugins its dependencies. */
function entryOf(folder: string): string | undefined {
  const file = path.join(folder, 'package.json');
  let manifest: Value;
  try {
    manifest = parseJsonDocument(fs.readFileSync(file));
  } catch (cause) {
    throw new FatalError(`${file} ${messageOf(cause)}`, { cause });
  }
  const named = isStruct(manifest)
    ? (target(getField(manifest, 'exports')) ?? target(getField(manifest, 'main')))
    : undefined;
  const candidates = [named ?? [], 'index.js'].flat().map((name) => path.join(folder, name));
  const found = candidates.find((each) => fs.statSync(each, { throwIfNoEntry: false })?.isFile());
  if (found === undefined && getsBuilt(manifest))
    throw new FatalError(`${file} names ${named}, which does not exist. Build the package first.`);
  return found;
}

/** `npm init` writes `"main": "index.js"` whether or not there will be one. */
function getsBuilt(manifest: Value): boolean {
  if (!isStruct(manifest)) return false;
  return (
    getField(manifest, 'exports') !== undefined || (getField(manifest, 'main') ?? 'index.js') !== 'index.js'
  );
}

function target(exported: Value | undefined): string | undefined {
  if (typeof exported === 'string') return exported;
  if (!isStruct(exported)) return undefined;
  const conditions = Object.keys(exported).filter((key) => ['.', 'node', 'import', 'default'].includes(key));
  return conditions.map((key) => target(exported[key])).find((each) => each !== undefined);
}
