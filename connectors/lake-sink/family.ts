import type { FormatName } from './formats/config.js';

/** What differs between the classes under which this one sink runs. */
export interface Family {
  readonly classes: readonly [string, ...string[]];
  /** Whose file names and whose reading of an empty `topics.dir`. */
  readonly follows: 's3' | 'hdfs';
  /** Left out, the key is required. */
  readonly format?: FormatName;
  readonly flushSize?: number;
}

export const S3: Family = { classes: ['io.confluent.connect.s3.S3SinkConnector'], follows: 's3' };

export const HDFS: Family = {
  classes: ['io.confluent.connect.hdfs.HdfsSinkConnector'],
  follows: 'hdfs',
  format: 'avro',
};

export const HDFS3: Family = { ...HDFS, classes: ['io.confluent.connect.hdfs3.Hdfs3SinkConnector'] };

export const PARQUET: Family = {
  classes: ['ParquetSink'],
  follows: 'hdfs',
  format: 'parquet',
  flushSize: 100_000,
};
