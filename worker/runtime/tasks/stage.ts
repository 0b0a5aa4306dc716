import type { NamedConverter } from '../config/converters.js';

/** Where a record was refused, in Connect's words. */
export interface Stage {
  readonly name:
    | 'TASK_POLL'
    | 'TRANSFORMATION'
    | 'KEY_CONVERTER'
    | 'VALUE_CONVERTER'
    | 'HEADER_CONVERTER'
    | 'KAFKA_PRODUCE'
    | 'TASK_PUT';
  readonly className: string;
  /** A transform's. */
  readonly alias?: string;
}

const CONVERTER_STAGES = {
  key: 'KEY_CONVERTER',
  value: 'VALUE_CONVERTER',
  header: 'HEADER_CONVERTER',
} as const;

export function converterStage({ role, className }: NamedConverter): Stage {
  return { name: CONVERTER_STAGES[role], className };
}
