import { describeValue, Slab } from '../../../core/convert/codecs.js';
import { BadRecordError, hasLoneSurrogate, type Value } from '../../../core/sdk/index.js';
import type { Format } from '../format.js';
import { misfit } from './columns.js';
import type { FormatSettings } from './config.js';
import { streamFormat } from './stream-format.js';

/** Each value's bytes as they are, and then the separator. */
export function bytesFormat(settings: FormatSettings): Format {
  const separator = Buffer.from(settings['format.bytearray.separator']);
  return rawFormat(settings['format.bytearray.extension'], settings, (out, value) => {
    if (!(value instanceof Uint8Array))
      throw wrongKind(value, 'ByteArrayFormat', 'bytes', 'ByteArrayConverter');
    out.bytes(value);
    out.bytes(separator);
  });
}

/** Each value's text in UTF-8, and then a line feed. */
export function stringFormat(settings: FormatSettings): Format {
  return rawFormat('.txt', settings, (out, value) => {
    if (typeof value !== 'string') throw wrongKind(value, 'StringFormat', 'text', 'StringConverter');
    if (hasLoneSurrogate(value)) throw misfit([], 'well-formed Unicode text');
    out.text(value);
    out.text('\n');
  });
}

function rawFormat(
  extension: string,
  settings: FormatSettings,
  write: (out: Slab, value: Value) => void,
): Format {
  const out = new Slab();
  const encode = (value: Value): Buffer => {
    out.rewind();
    write(out, value);
    return out.finish();
  };
  return streamFormat({ extension, needsSchema: false }, settings, () => ({ encode }));
}

function wrongKind(value: Value, format: string, takes: string, converter: string): BadRecordError {
  return new BadRecordError(
    `the value is ${describeValue(value)}, and ${format} takes only ${takes}. Read the topic with ${converter}, or choose JsonFormat.`,
  );
}
