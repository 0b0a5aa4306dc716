import { crc32 } from '@node-rs/crc32';
import type { CompressionCodec, Compressors, ParquetType, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { getMaxDefinitionLevel } from 'hyparquet/src/schema.js';
import { UnreadableFile } from '../../format.js';
import { MAX_UNIT_BYTES } from '../../formats/compression.js';
import { CODECS } from '../codecs.js';

const EXPANDERS: Compressors = Object.fromEntries(
  Object.values(CODECS).map(({ name, expand }) => [name, expand]),
);
const MAX_PAGE_SLOTS = 2 ** 24;

type Decoder = Parameters<typeof readDataPage>[2];

interface Page {
  readonly slots: number;
  readonly definitions: ArrayLike<number>;
  readonly repetitions: ArrayLike<number>;
  readonly values: ArrayLike<unknown>;
  readonly isIndexes: boolean;
}

const NO_PAGE: Page = { slots: 0, definitions: [], repetitions: [], values: [], isIndexes: false };

/** Walks through one column of a row group, a slot at a time. */
export class Slots {
  readonly #decoder: Decoder;
  readonly #highest: number;
  #unread: Buffer = Buffer.alloc(0);
  #dictionary: ArrayLike<unknown> = [];
  #page = NO_PAGE;
  #slot = 0;
  #value = 0;

  /** `schemaPath` leads from the root to `leaf`. */
  constructor(schemaPath: SchemaTree[], { element, path }: SchemaTree, type: ParquetType) {
    this.#highest = getMaxDefinitionLevel(schemaPath);
    this.#decoder = {
      pathInSchema: path,
      type,
      element,
      schemaPath,
      codec: 'UNCOMPRESSED',
      parsers: DEFAULT_PARSERS,
      compressors: EXPANDERS,
    };
  }

  get isDone(): boolean {
    return this.#page === NO_PAGE;
  }

  get definition(): number {
    return this.#page.definitions[this.#slot] ?? 0;
  }

  /** Zero at the end, as at the start of a row. */
  get repetition(): number {
    return this.#page.repetitions[this.#slot] ?? 0;
  }

  load(chunk: Buffer, codec: CompressionCodec): void {
    if (!(codec in EXPANDERS))
      throw new UnreadableFile(`is compressed with ${codec}, which Headrace does not read`);
    this.#decoder.codec = codec;
    this.#unread = chunk;
    this.#dictionary = [];
    this.#turnPage();
  }

  /** Passes a slot, and gives its value as it is stored: undefined if it has none. */
  next(): unknown {
    if (this.isDone) throw new Error('it has fewer values than rows');
    const { values, isIndexes, slots } = this.#page;
    let value: unknown;
    if (this.definition === this.#highest) {
      value = values[this.#value++];
      if (isIndexes) value = this.#dictionary[Number(value)];
    }
    if (++this.#slot === slots) this.#turnPage();
    return value;
  }

  #turnPage(): void {
    this.#page = NO_PAGE;
    this.#slot = this.#value = 0;
    while (this.#page.slots === 0 && this.#unread.length > 0) this.#page = this.#readPage();
  }

  #readPage(): Page {
    const decoder = this.#decoder;
    const reader = readerOf(this.#unread);
    const header = parquetHeader(reader);
    const { compressed_page_size: size, uncompressed_page_size: fullSize, crc } = header;
    const about = header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header;
    const stored = this.#unread.subarray(reader.offset, reader.offset + size);
    if (
      !about ||
      stored.length !== size ||
      !(fullSize <= MAX_UNIT_BYTES && about.num_values <= MAX_PAGE_SLOTS)
    )
      throw new Error('a page has an impossible header');
    if (crc !== undefined && (crc32(stored) | 0) !== crc)
      throw new Error('a page does not match its checksum');
    this.#unread = this.#unread.subarray(reader.offset + size);

    const expanded = (): Uint8Array => decompressPage(stored, fullSize, decoder.codec, EXPANDERS);
    if (header.dictionary_page_header) {
      this.#dictionary = readPlain(
        readerOf(expanded()),
        decoder.type,
        about.num_values,
        decoder.element.type_length,
      );
      return NO_PAGE;
    }
    if (about.num_values <= 0) return NO_PAGE;
    const page = header.data_page_header
      ? readDataPage(expanded(), header.data_page_header, decoder)
      : readDataPageV2(stored, header, decoder);
    return {
      slots: about.num_values,
      definitions: page.definitionLevels ?? [],
      repetitions: page.repetitionLevels,
      values: page.dataPage,
      isIndexes: about.encoding.endsWith('_DICTIONARY'),
    };
  }
}

function readerOf(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}
