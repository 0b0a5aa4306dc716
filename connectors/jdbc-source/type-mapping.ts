import type { TypeMapping } from '../sql/column.js';
import { zoneOf } from '../sql/connection-settings.js';
import { UTC } from '../sql/time-zone.js';
import type { Settings } from './config.js';

export function typeMappingOf(settings: Settings): TypeMapping {
  return {
    numeric:
      settings['numeric.mapping'] ?? (settings['numeric.precision.mapping'] ? 'precision_only' : 'none'),
    timestamp: settings['timestamp.granularity'],
    time: settings['time.granularity'],
    utc: zoneOf(settings) === UTC,
  };
}
