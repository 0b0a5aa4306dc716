import { perName, type SourceRecord, type Struct, type StructSchema } from '../../../core/sdk/index.js';
import { binaryField } from '../../cdc/field-types.js';
import { passes } from '../../cdc/filters.js';
import { fields, OPTIONAL_INT64, OPTIONAL_STRING, STRING } from '../../cdc/source-block.js';
import { TRANSACTION_BLOCK } from '../../cdc/transactions.js';
import type { Settings } from '../config.js';
import { POSTGRES } from '../source-block.js';

function struct(name: string, members: Parameters<typeof fields>[0]): StructSchema {
  return {
    type: 'struct',
    name: `io.debezium.connector.postgresql.${name}`,
    version: 1,
    fields: fields(members),
  };
}

const KEY = struct('MessageKey', { prefix: OPTIONAL_STRING });

/** The events for what `pg_logical_emit_message` writes. */
export interface LogicalMessages {
  isWanted(prefix: string): boolean;
  record(prefix: string, content: Buffer, source: Struct, transaction: Struct | null): SourceRecord;
}

export function logicalMessages(settings: Settings): LogicalMessages {
  const { schema, convert } = binaryField(settings['binary.handling.mode']);
  const topic = `${settings['topic.prefix']}.message`;
  const valueSchema = struct('MessageValue', {
    op: STRING,
    ts_ms: OPTIONAL_INT64,
    source: POSTGRES.sourceSchema,
    transaction: TRANSACTION_BLOCK,
    message: struct('Message', { prefix: OPTIONAL_STRING, content: { ...schema, optional: true } }),
  });
  return {
    isWanted: perName((prefix) =>
      passes(settings['message.prefix.include.list'], settings['message.prefix.exclude.list'], prefix),
    ),
    record(prefix, content, source, transaction) {
      const value = {
        op: 'm',
        ts_ms: Date.now(),
        source,
        transaction,
        message: { prefix, content: convert(content) },
      };
      return { topic, keySchema: KEY, key: { prefix }, valueSchema, value };
    },
  };
}
