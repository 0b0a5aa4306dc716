import {
  FatalError,
  type RawConfig,
  type Rebuild,
  type RebuildRequest,
  type Struct,
  type Value,
} from '../../../core/sdk/index.js';
import type { Settings } from '../config.js';
import { isIndexName, NAME_RULE } from '../index-name.js';
import { dig, structOr } from '../reply.js';
import { isUsers, notesOf, withNotes } from '../search-index.js';
import type { Request, Server } from '../server.js';
import { writesToStreams } from '../settings/target.js';

/** Settings that say what an index is or has been through, which a new one cannot or should not be given. */
const OWN_SETTINGS =
  /^index\.(?:uuid|creation_date|provided_name|verified_before_close|frozen|(?:version|history|resize|shrink|blocks|remote_store|routing\.allocation\.initial_recovery)\..*|lifecycle\.(?:indexing_complete|rollover_alias))$/;
const NAMING_KEYS =
  /^(?:topic\.index\.map|index\.name.*|(?:topic\.to\.)?(?:external|existing)\.resource\..*)$/;

export async function startRebuild(
  server: Server,
  settings: Settings,
  request: RebuildRequest,
): Promise<Rebuild> {
  const { target, into, alias = target, config } = request;
  if (writesToStreams(settings))
    throw new FatalError('a data stream cannot be rebuilt, only an index. (data.stream.*)');
  for (const name of [into, alias]) {
    if (!isIndexName(name) || /[{}$]/.test(name))
      throw new FatalError(`"${name}" is not an index name. ${NAME_RULE}{}$.`);
  }
  const [written, searched] = [await indicesOf(server, target), await indicesOf(server, alias)];
  if (searched.has(alias)) {
    throw new FatalError(
      `"${alias}" is an index, so it cannot be moved to "${into}". Name an alias for your searches with --alias NAME.`,
    );
  }
  if (into === alias || into === target || written.has(into) || searched.has(into))
    throw new FatalError(`"${into}" is in use. Give --into the name of a new index.`);

  // Behind the alias, ids from offsets take their long form, so they must have it from the start. A user's mapping
  // gives it with no note.
  const notes: Struct =
    settings['key.ignore'] || settings['topic.key.ignore'].length > 0 ? { long_ids: true } : {};
  const existing = await indicesOf(server, into);
  if (existing.size > 0) await adopt(server, into, existing.get(into), notes);
  else
    await call(server, `create index "${into}"`, {
      method: 'PUT',
      path: [into],
      json: likeness(writeIndex(written, target), notes),
    });

  return {
    alias,
    previous: [...(searched.size > 0 ? searched : written).keys()],
    fillConfig: writingTo(into, config),
    ...(alias !== target && { finalConfig: writingTo(alias, config) }),
    swap: () => swap(server, alias, into),
    close: () => server.close(),
  };
}

async function call(server: Server, action: string, request: Request): Promise<Value> {
  const reply = await server.request(request);
  if (reply.status !== 200) throw server.refusal(reply, action);
  return reply.body;
}

/** The aliases, mappings and settings of each index that a name stands for. */
async function indicesOf(server: Server, name: string): Promise<Map<string, Value>> {
  const query = { flat_settings: 'true', ignore_unavailable: 'true' };
  const body = await call(server, `describe "${name}"`, { method: 'GET', path: [name], query });
  return new Map(Object.entries(structOr(body) ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function writeIndex(indices: ReadonlyMap<string, Value>, alias: string): Value | undefined {
  const all = [...indices.values()];
  return all.find((index) => dig(index, 'aliases', alias, 'is_write_index') === true) ?? all.at(-1);
}

function likeness(model: Value | undefined, notes: Struct): Struct {
  const settings = Object.entries(structOr(dig(model, 'settings')) ?? {}).filter(
    ([key]) => !OWN_SETTINGS.test(key),
  );
  const mappings = structOr(dig(model, 'mappings')) ?? {};
  // The claims on ids belong to the old index's documents.
  const headrace = { ...(dig(notesOf(mappings), 'mapped') === true && { mapped: true }), ...notes };
  const hasNotes =
    notesOf(mappings) !== undefined || (!isUsers(mappings) && Object.keys(headrace).length > 0);
  return {
    settings: Object.fromEntries(settings),
    mappings: hasNotes ? { ...mappings, _meta: { ...structOr(dig(mappings, '_meta')), headrace } } : mappings,
  };
}

async function adopt(server: Server, into: string, index: Value | undefined, notes: Struct): Promise<void> {
  if (index === undefined)
    throw new FatalError(`"${into}" is an alias. Give --into the name of a new index.`);
  await call(server, `refresh index "${into}"`, { method: 'POST', path: [into, '_refresh'] });
  if (
    dig(await call(server, `count index "${into}"`, { method: 'GET', path: [into, '_count'] }), 'count') !== 0
  )
    throw new FatalError(`index "${into}" holds documents. Delete it, or give --into another name.`);
  const mapping = structOr(dig(index, 'mappings')) ?? {};
  if (Object.keys(notes).length === 0 || isUsers(mapping)) return;
  const json = withNotes(mapping, notes);
  await call(server, `map index "${into}"`, { method: 'PUT', path: [into, '_mapping'], json });
}

function writingTo(name: string, config: RawConfig): RawConfig {
  return {
    ...Object.fromEntries(Object.entries(config).filter(([key]) => !NAMING_KEYS.test(key))),
    'index.name': name,
  };
}

/** The alias keeps its filter and routing. */
async function swap(server: Server, alias: string, into: string): Promise<void> {
  await call(server, `refresh index "${into}"`, { method: 'POST', path: [into, '_refresh'] });
  const behind = await indicesOf(server, alias);
  const traits = structOr(dig(writeIndex(behind, alias), 'aliases', alias));
  const actions: Value[] = [...behind.keys()]
    .filter((index) => index !== into)
    .map((index) => ({ remove: { index, alias } }));
  actions.push({ add: { ...traits, index: into, alias } });
  const reply = await server.request({ method: 'POST', path: ['_aliases'], json: { actions } });
  if (reply.status === 200) return;
  // A request that was carried out, and sent again for want of its answer, finds nothing to remove.
  if ([...(await indicesOf(server, alias)).keys()].join() !== into)
    throw server.refusal(reply, `move alias "${alias}"`);
}
