import { adjustName } from '../../core/sdk/index.js';
import type { CaptureSettings } from './settings.js';
import type { TableId } from './table.js';

const MAX_TOPIC_LENGTH = 249;

function join(settings: CaptureSettings, ...parts: string[]): string {
  return parts.join(settings['topic.delimiter']);
}

export function tableTopic(settings: CaptureSettings, { namespace, name }: TableId): string {
  return join(settings, settings['topic.prefix'], namespace, name)
    .replace(/[^\w.-]/g, '_')
    .slice(0, MAX_TOPIC_LENGTH);
}

export function heartbeatTopic(settings: CaptureSettings): string {
  return join(settings, settings['topic.heartbeat.prefix'], settings['topic.prefix']);
}

export function transactionTopic(settings: CaptureSettings): string {
  const prefix = settings['topic.prefix'];
  return (
    settings['transaction.topic']?.replaceAll('${database.server.name}', prefix) ??
    join(settings, prefix, settings['topic.transaction'])
  );
}

export function schemaName(settings: CaptureSettings, name: string): string {
  return adjustName(name, settings['schema.name.adjustment.mode'], 'schema');
}

export function fieldName(settings: CaptureSettings, name: string): string {
  return adjustName(
    name,
    settings['field.name.adjustment.mode'] ?? (settings['sanitize.field.names'] ? 'avro' : 'none'),
    'field',
  );
}
