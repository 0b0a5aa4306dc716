import { defineConfig, integer, type RawConfig, type SettingsOf } from '../sdk/index.js';

export const wireConfig = defineConfig({
  'socket.request.max.bytes': integer({
    default: 100 * 2 ** 20,
    min: 1024,
    max: 2 ** 31 - 1,
    help: 'The largest request on the Kafka port.',
  }),
  'queued.max.request.bytes': integer({
    default: 128 * 2 ** 20,
    min: 1,
    help: 'The Kafka port stops reading large requests while it holds this much of unanswered ones.',
  }),
});

export type WireSettings = SettingsOf<typeof wireConfig>;

/** Whether a client of the Kafka port must prove who it is. */
export function requiresLogin(config: RawConfig): boolean {
  void config;
  return false;
}
