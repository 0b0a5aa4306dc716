import type { RegistryRequest } from '../../../../core/sdk/index.js';
import type { Examiner } from '../formats/examine.js';
import { SCHEMA_TYPES } from '../formats/format.js';
import type { Catalog } from '../store/catalog.js';
import type { Plan } from '../store/commit.js';
import type { Call } from './call.js';
import { deleteSubject, deleteVersion } from './deletion.js';
import * as queries from './queries.js';
import { checkCompatibility, lookUp, register } from './registration.js';
import * as settings from './settings.js';

type Handler<T> = (catalog: Catalog, call: Call, examine: Examiner) => T | Promise<T>;

export type Route = {
  readonly method: RegistryRequest['method'];
  readonly path: string;
  readonly summary: string;
} & ({ readonly read: Handler<unknown> } | { readonly write: Handler<Plan> });

type Method = Route['method'];
const reads = (method: Method, path: string, summary: string, read: Handler<unknown>): Route => ({
  method,
  path,
  summary,
  read,
});
const writes = (method: Method, path: string, summary: string, write: Handler<Plan>): Route => ({
  method,
  path,
  summary,
  write,
});

const ID = '/schemas/ids/:id';
const SUBJECT = '/subjects/:subject';
const VERSIONS = `${SUBJECT}/versions`;
const VERSION = `${VERSIONS}/:version`;

export const ROUTES: readonly Route[] = [
  reads('GET', '/schemas', 'List schemas', queries.listSchemas),
  reads('GET', '/schemas/types', 'List the schema types', () => SCHEMA_TYPES),
  reads('GET', ID, 'Get a schema by its id', queries.getSchema),
  reads('GET', `${ID}/schema`, 'Get only the text of a schema', queries.getSchemaText),
  reads('GET', `${ID}/subjects`, 'List the subjects that hold a schema', queries.subjectsOfSchema),
  reads('GET', `${ID}/versions`, 'List the versions that are a schema', queries.versionsOfSchema),

  reads('GET', '/subjects', 'List subjects', queries.listSubjects),
  reads('POST', SUBJECT, 'Look a schema up in a subject', lookUp),
  writes('DELETE', SUBJECT, 'Delete a subject', deleteSubject),
  reads('GET', VERSIONS, "List a subject's versions", queries.listVersions),
  writes('POST', VERSIONS, 'Register a schema', register),
  reads('GET', VERSION, 'Get a version', queries.getVersion),
  writes('DELETE', VERSION, 'Delete a version', deleteVersion),
  reads('GET', `${VERSION}/schema`, 'Get only the text of a version', queries.getVersionText),
  reads('GET', `${VERSION}/referencedby`, 'List the ids that refer to a version', queries.referencedBy),

  reads('POST', `/compatibility${VERSIONS}`, 'Check a schema against a subject', checkCompatibility),
  reads('POST', `/compatibility${VERSION}`, 'Check a schema against one version', checkCompatibility),

  reads('GET', '/config', "Get the registry's settings", settings.getConfig),
  writes('PUT', '/config', "Change the registry's settings", settings.putConfig),
  writes('DELETE', '/config', "Reset the registry's settings", settings.deleteConfig),
  reads('GET', '/config/:subject', "Get a subject's settings", settings.getConfig),
  writes('PUT', '/config/:subject', "Change a subject's settings", settings.putConfig),
  writes('DELETE', '/config/:subject', "Remove a subject's settings", settings.deleteConfig),

  reads('GET', '/mode', "Get the registry's mode", settings.getMode),
  writes('PUT', '/mode', "Set the registry's mode", settings.putMode),
  reads('GET', '/mode/:subject', "Get a subject's mode", settings.getMode),
  writes('PUT', '/mode/:subject', "Set a subject's mode", settings.putMode),
  writes('DELETE', '/mode/:subject', "Remove a subject's mode", settings.deleteMode),

  reads('GET', '/contexts', 'List contexts', queries.listContexts),
];
