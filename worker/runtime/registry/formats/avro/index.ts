import type { Format } from '../format.js';
import { parseAvro } from './parse.js';
import { printAvro } from './print.js';
import { resolutionProblems } from './resolution.js';
import type { AvroSchema } from './types.js';

export const avro: Format<AvroSchema> = {
  parse: parseAvro,
  spell({ root, imported }, normalize) {
    const text = printAvro(root, imported, normalize);
    return { text, identity: text };
  },
  standalone: ({ root }) => printAvro(root, [], false),
  problems: (reader, writer) => resolutionProblems(reader.root, writer.root),
};
