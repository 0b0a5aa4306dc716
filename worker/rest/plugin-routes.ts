import type { FastifyInstance } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import { type Connector, messageOf } from '../../core/sdk/index.js';
import { findByClass } from '../runtime/config/class-names.js';
import { rolesOf } from '../runtime/config/converters.js';
import type { Plugins } from '../runtime/config/plugins.js';
import { toRawConfig } from '../runtime/config/raw-config.js';
import type { Services } from '../runtime/services.js';
import { VERSION } from '../runtime/version.js';
import { connectorKeys, definitionOf, type Key, keysOf } from './definitions.js';
import { invalid, isTrue, type Route } from './request.js';
import { validationReport } from './validation-report.js';

export interface PluginBody {
  readonly class: string;
  readonly type: 'source' | 'sink' | 'transformation' | 'predicate' | 'converter' | 'header_converter';
  readonly version: string;
}

type ByPlugin = Route<'plugin'>;

/** One entry for each full class name that a plugin answers to, since scripts look for the one that they use. */
function listed(type: PluginBody['type'], { classes }: { classes: readonly string[] }): PluginBody[] {
  const names = classes.filter((name, at) => at === 0 || name.includes('.'));
  return names.map((name) => ({ class: name, type, version: VERSION }));
}

function listSteps({ transforms, predicates, converters }: Plugins): PluginBody[] {
  return [
    ...transforms.flatMap((each) => listed('transformation', each)),
    ...predicates.flatMap((each) => listed('predicate', each)),
    ...converters.flatMap((each) => (rolesOf(each).includes('value') ? listed('converter', each) : [])),
    ...converters.flatMap((each) =>
      rolesOf(each).includes('header') ? listed('header_converter', each) : [],
    ),
  ];
}

function keysOfPlugin({ connectors, converters, transforms, predicates }: Plugins, name: string): Key[] {
  for (const lookUp of [
    () => connectorKeys(findByClass(connectors, name, 'Connector').connector),
    () => keysOf(findByClass(converters, name, 'Converter').config),
    () => keysOf(findByClass(transforms, name, 'Transformation').config),
    () => keysOf(findByClass(predicates, name, 'Predicate').config),
  ]) {
    try {
      return lookUp();
    } catch {
      // It may be of the next kind.
    }
  }
  throw new RefusedError('not-found', `Unknown plugin ${name}.`);
}

function connectorFor({ connectors }: Plugins, className: string | undefined, inPath: string): Connector {
  if (className === undefined) throw invalid('The config has no "connector.class".');
  const stem = (name: string): string => name.trim().replace(/(?<=.)Connector$/, '');
  if (!stem(className).endsWith(stem(inPath)))
    throw invalid(`The config's connector.class is "${className}", but the path names "${inPath}".`);
  try {
    return findByClass(connectors, className, 'Connector').connector;
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

export function pluginRoutes(app: FastifyInstance, services: Services): void {
  const { plugins } = services;

  app.get<Route>('/connector-plugins', async ({ query }): Promise<PluginBody[]> => {
    const connectors = plugins.connectors.flatMap(({ connector }) => listed(connector.type, connector));
    return isTrue(query.connectorsOnly ?? 'true') ? connectors : [...connectors, ...listSteps(plugins)];
  });

  app.get<ByPlugin>('/connector-plugins/:plugin/config', async ({ params, query }) => {
    const keys = keysOfPlugin(plugins, params.plugin);
    if (query.version && query.version !== 'latest' && query.version !== VERSION)
      throw invalid(`The only version of ${params.plugin} is ${VERSION}.`);
    return keys.map(definitionOf);
  });

  app.put<ByPlugin>('/connector-plugins/:plugin/config/validate', async ({ params, body }) => {
    const config = toRawConfig(body);
    return validationReport(
      services,
      connectorFor(plugins, config['connector.class'], params.plugin),
      config,
    );
  });
}
