import { type Command, Option } from 'commander';
import type { Inspection, InspectOptions } from '../../../connectors/lake-sink/formats/inspect.js';
import { wholeNumber } from '../arguments.js';
import { plural, print, size, table } from '../output.js';

/** JSON need not escape these, but a terminal obeys some, and some readers end a line at one. */
const RAW_CONTROLS = /[\x7f-\x9f]/g;

interface CatOptions extends InspectOptions {
  readonly json?: boolean;
  readonly schema?: boolean;
  readonly limit?: number;
}

export function addCat(program: Command): void {
  program
    .command('cat')
    .description('Print the schema and rows of a Parquet, Avro, JSON Lines, CSV, text or bytes file.')
    .argument('<path>', 'a local file, or an s3://, webhdfs:// or hdfs:// URL')
    .option('--json', 'print only the rows, as JSON Lines')
    .option('--schema', 'print only the schema')
    .option('-n, --limit <rows>', 'stop after this many rows', wholeNumber)
    .addOption(
      new Option('--format <name>', 'the format, where the name of the file does not tell').choices([
        'parquet',
        'avro',
        'json',
        'csv',
        'bytes',
        'string',
      ]),
    )
    .addOption(
      new Option('--delimiter <sign>', "CSV's delimiter, where the first row does not tell").choices([
        ',',
        ';',
        '|',
        'tab',
      ]),
    )
    .option('--no-header', 'the first row of CSV is not its names')
    .option('--separator <text>', 'what follows each record in a file of bytes', '\n')
    .option('--endpoint <url>', "the address of an S3 store other than Amazon's")
    .action(async (target: string, options: CatOptions) => {
      const { inspect } = await import('../../../connectors/lake-sink/formats/inspect.js');
      const delimiter = options.delimiter === 'tab' ? '\t' : options.delimiter;
      await inspect(target, { ...options, delimiter }, (file) => cat(file, options));
    });
}

async function cat(
  { lines, ...about }: Inspection,
  { json, schema, limit = Infinity }: CatOptions,
): Promise<void> {
  if (schema) return void (await print(`${json ? JSON.stringify(about, null, 2) : describe(about)}\n`));
  if (!json && !(await print(`${describe(about)}\n\n`))) return;
  let left = limit;
  if (left === 0) return;
  for await (const batch of lines) {
    for (const line of joined(batch.slice(0, left))) if (!(await print(line))) return;
    if ((left -= batch.length) <= 0) return;
  }
}

/** Few writes, but never a string past what the runtime can make. */
function* joined(lines: readonly string[]): Iterable<string> {
  let text = '';
  for (const line of lines) {
    text += `${line.replace(RAW_CONTROLS, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)}\n`;
    if (text.length < 2 ** 20) continue;
    yield text;
    text = '';
  }
  if (text !== '') yield text;
}

function describe({ format, bytes, rows, columns }: Omit<Inspection, 'lines'>): string {
  const title = [format, size(bytes), ...(rows === null ? [] : [plural(rows, 'row')])].join(', ');
  if (!columns) return `${title}, no schema`;
  const cells = columns.map(({ name, type, nullable }) => [name, type, nullable ? 'yes' : 'no']);
  return `${title}\n\n${table([['COLUMN', 'TYPE', 'NULLABLE'], ...cells])}`;
}
