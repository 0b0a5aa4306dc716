import net from 'node:net';
import { requiresLogin } from '../../core/cluster/embedded/settings.js';
import type { RawConfig } from '../../core/sdk/index.js';
import type { PortOptions } from '../ports.js';
import { UsageError } from './exit.js';

export function insistOnSafePorts(
  { host, kafkaHost = host, restPort, kafkaPort, insecure }: PortOptions,
  config: RawConfig,
): void {
  if (insecure) return;
  if (restPort !== undefined && !isLoopback(host)) {
    throw new UsageError(
      `The REST API has no login, so anyone who can reach ${host} could run connectors. Add --insecure to allow that, or use --kafka-host to open only the Kafka port there.`,
    );
  }
  if (kafkaPort !== undefined && !isLoopback(kafkaHost) && !requiresLogin(config)) {
    throw new UsageError(
      `Anyone who can reach ${kafkaHost} could read and change every topic. Set up SASL in the worker config, or add --insecure.`,
    );
  }
}

function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (net.isIPv4(host) && host.startsWith('127.'));
}
