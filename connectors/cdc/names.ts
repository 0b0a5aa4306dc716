import type { CaptureSettings } from './settings.js';
import type { TableId } from './table.js';

const MAX_TOPIC_LENGTH = 249;

type Adjustment = CaptureSettings['schema.name.adjustment.mode'];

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
  return adjust(name, settings['schema.name.adjustment.mode'], '.');
}

export function fieldName(settings: CaptureSettings, name: string): string {
  return adjust(
    name,
    settings['field.name.adjustment.mode'] ?? (settings['sanitize.field.names'] ? 'avro' : 'none'),
    '',
  );
}

/** Under avro_unicode an underscore is the escape character, so it is escaped too. */
function adjust(name: string, mode: Adjustment, alsoValid: string): string {
  if (mode === 'none') return name;
  const letter = mode === 'avro' ? /[A-Za-z_]/ : /[A-Za-z]/;
  const adjusted = name.split('').map((unit, at) => {
    const isDigit = /\d/.test(unit);
    if (letter.test(unit) || (at > 0 && (isDigit || unit === alsoValid))) return unit;
    if (mode === 'avro') return isDigit ? `_${unit}` : '_';
    const hex = unit.charCodeAt(0).toString(16);
    return `_u${hex.length <= 2 ? '00' : ''}${hex}`;
  });
  return adjusted.join('');
}
