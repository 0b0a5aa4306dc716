export const CHECKS = [
  'idle-tasks',
  'skewed-partitions',
  'growing-lag',
  'retention-overtakes',
  'unlimited-slot',
  'tiny-files',
  'disk-filling',
  'repeated-schemas',
  'weak-durability',
  'under-replicated',
] as const;

export interface Finding {
  readonly check: (typeof CHECKS)[number];
  /** Critical: records may be lost, or writes refused, soon. */
  readonly severity: 'critical' | 'warning';
  readonly subject: { readonly kind: 'connector' | 'topic' | 'disk'; readonly name: string };
  /** What is wrong, in figures. */
  readonly cause: string;
  readonly cure: string;
  /** To paste into a shell. */
  readonly commands: readonly string[];
}

export interface DoctorReport {
  /** The critical ones first. */
  readonly findings: readonly Finding[];
  /** How far back the trends look. */
  readonly watchedSeconds: number;
  /** What could not be checked, and why. */
  readonly problems: readonly string[];
}
