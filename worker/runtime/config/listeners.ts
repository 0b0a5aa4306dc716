import {
  custom,
  defineConfig,
  integer,
  parseConfig,
  type RawConfig,
  splitList,
  string,
} from '../../../core/sdk/index.js';

export interface RestAddress {
  readonly host?: string | undefined;
  readonly port?: number | undefined;
}

const LISTENER = /^(\w+):\/\/(?:\[([\da-f:.%\w]+)\]|([\w.-]*)):(\d{1,5})\/?$/i;

/** The first HTTP listener. A broker's own `listeners` has none. */
function parseListeners(text: string): RestAddress {
  const listeners = splitList(text).map((each) => {
    const [, protocol, ipv6, host, port] = LISTENER.exec(each) ?? [];
    if (!protocol || Number(port) > 65_535) throw new Error(`"${each}" is not like http://localhost:8083.`);
    return { protocol: protocol.toLowerCase(), host: ipv6 ?? (host || undefined), port: Number(port) };
  });
  const plain = listeners.find(({ protocol }) => protocol === 'http');
  if (!plain && listeners.some(({ protocol }) => protocol === 'https'))
    throw new Error('must have an http:// address. For TLS, put a proxy in front of the REST port.');
  return { host: plain?.host, port: plain?.port };
}

export const listenerConfig = defineConfig({
  listeners: custom(
    { type: 'LIST', parse: parseListeners },
    {
      optional: true,
      help: 'The REST address, unless --host or --rest-port says otherwise. No host means loopback.',
    },
  ),
  'rest.host.name': string({ optional: true, help: 'The older way to give its host.' }),
  'rest.port': integer({ optional: true, min: 0, max: 65_535, help: 'The older way to give its port.' }),
});

/** As much of the REST address as a worker config gives. */
export function restAddressOf(config: RawConfig): RestAddress {
  const settings = parseConfig(listenerConfig, config).settings;
  return settings?.listeners ?? { host: settings?.['rest.host.name'], port: settings?.['rest.port'] };
}

export function unusedListeners(config: RawConfig): string | undefined {
  const listeners = parseConfig(listenerConfig, config).settings?.listeners;
  if (!listeners) return undefined;
  if (listeners.port === undefined)
    return "has no effect. The Kafka port's address is set by --kafka-host and --kafka-port.";
  return splitList(config.listeners ?? '').length > 1 ? 'opens only its first http:// address.' : undefined;
}
