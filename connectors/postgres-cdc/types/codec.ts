import type { Value } from '../../../core/sdk/index.js';
import type { FieldType, LossReport } from '../../cdc/field-types.js';
import type { Settings } from '../config.js';

/** Reads the server's text for one type. It throws a BadRecordError for a value that the schema cannot hold. */
export interface Codec extends FieldType<string> {
  /** The text of the value that stands in a required field when the log has none, as in the old row of a delete. */
  readonly zero: string;
  /** That value, where it is not what `zero` reads as. */
  readonly absent?: Value;
}

export interface CodecOptions {
  readonly settings: Settings;
  readonly moneyScale: number;
  readonly onLoss: LossReport;
}

export const AS_TEXT = 'List it in column.as.text.list.';
