import type { Command } from 'commander';
import { FatalError, messageOf } from '../../../core/sdk/index.js';
import { type Api, type ApiOptions, withApi, withApiOptions } from '../api.js';
import { type Pair, pairs, wholeNumber } from '../arguments.js';
import { type Line, readLines } from '../lines.js';
import { plural, show } from '../output.js';

/** What fits in one request once it is base64. */
const MAX_LINE_BYTES = 16 * 2 ** 20;
const MAX_RECORDS_A_REQUEST = 5_000;

interface ProduceOptions extends ApiOptions {
  readonly keySeparator?: string;
  readonly partition?: number;
  readonly header?: readonly Pair[];
  readonly nullMarker?: string;
}

export function addProduce(program: Command): void {
  withApiOptions(
    program
      .command('produce')
      .description('Write standard input to a topic, a value a line.')
      .argument('<topic>'),
  )
    .option('--key-separator <text>', "each line is a key, this text, and the key's value")
    .option('--null-marker <text>', 'a key or value of just this text is null')
    .option('--partition <number>', 'write to this partition', wholeNumber)
    .option('--header <key=value>', 'a header for every record; may be repeated', pairs)
    .action((topic: string, options: ProduceOptions) =>
      withApi(options, (api) => produce(api, topic, options), true),
    );
}

async function produce(api: Api, topic: string, options: ProduceOptions): Promise<void> {
  if (process.stdin.isTTY) console.error('Type a value a line; Ctrl-D ends.');
  let written = 0;
  try {
    for await (const lines of readLines(process.stdin, MAX_LINE_BYTES)) {
      while (lines.length > 0) {
        const records = lines.splice(0, MAX_RECORDS_A_REQUEST).map((line) => recordOf(line, options));
        await api('POST', ['topics', topic, 'records'], { body: { records } });
        written += records.length;
      }
    }
  } catch (error) {
    if (written === 0) throw error;
    throw new FatalError(`${messageOf(error)}\nThe first ${plural(written, 'record')} had been written.`);
  }
  show(options, { topic, written }, () => `Wrote ${plural(written, 'record')} to ${topic}.`);
}

function recordOf(
  { number, bytes }: Line,
  { keySeparator, nullMarker, partition, header = [] }: ProduceOptions,
): object {
  const encode = (part: Buffer): string | null =>
    nullMarker !== undefined && part.equals(Buffer.from(nullMarker)) ? null : part.toString('base64');
  const headers = header.map(([key, value]) => ({ key, value: Buffer.from(value).toString('base64') }));
  if (!keySeparator) return { value: encode(bytes), partition, headers };
  const at = bytes.indexOf(keySeparator);
  if (at < 0) throw new FatalError(`Line ${number} has no "${keySeparator}" between a key and a value.`);
  return {
    key: encode(bytes.subarray(0, at)),
    value: encode(bytes.subarray(at + Buffer.byteLength(keySeparator))),
    partition,
    headers,
  };
}
