import type { CaptureSettings } from './settings.js';

/** Those of Debezium 3, then the older names. */
export const SNAPSHOT_MODES = [
  'initial',
  'initial_only',
  'always',
  'when_needed',
  'no_data',
  'recovery',
  'configuration_based',
  'never',
  'schema_only',
  'schema_only_recovery',
  'exported',
] as const;

export interface SnapshotPolicy {
  /** Read the tables when there is no stored position. */
  readonly atFirst: boolean;
  /** Read them each time that the connector starts. An unfinished snapshot is resumed, not begun again. */
  readonly atEachStart: boolean;
  /** Read them, rather than fail, when the server no longer has the stored position. */
  readonly whenLost: boolean;
  readonly streams: boolean;
}

export function snapshotPolicy(settings: CaptureSettings): SnapshotPolicy {
  const mode = settings['snapshot.mode'];
  if (mode === 'configuration_based') {
    return {
      atFirst: settings['snapshot.mode.configuration.based.snapshot.data'],
      atEachStart: false,
      whenLost: settings['snapshot.mode.configuration.based.snapshot.on.data.error'],
      streams: settings['snapshot.mode.configuration.based.start.stream'],
    };
  }
  return {
    atFirst: ['initial', 'initial_only', 'always', 'when_needed', 'exported'].includes(mode),
    atEachStart: mode === 'always',
    whenLost: mode === 'when_needed' || mode === 'always',
    streams: mode !== 'initial_only',
  };
}

export function repeatedSnapshotProblem(settings: CaptureSettings): string | undefined {
  const { atEachStart, whenLost } = snapshotPolicy(settings);
  if (!atEachStart && !whenLost) return undefined;
  const when = atEachStart ? 'at each start' : 'when the server has lost the position';
  return `snapshot.mode=${settings['snapshot.mode']} reads the tables again ${when}.`;
}
