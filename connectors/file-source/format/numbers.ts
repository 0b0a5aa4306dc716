import { BadRecordError } from '../../../core/sdk/index.js';

/** `likely point` reads 1.234 as a program wrote it; `unknown` is for a file that shows signs of another locale. */
export type DecimalMark = 'point' | 'comma' | 'likely point' | 'unknown';

const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;
/** The typographic minus, and the brackets and trailing minus of accounts. */
const NEGATIVE = /^(?:\u2212(.+)|\((.+)\)|(.+)-)$/;
const EITHER_WAY = /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/;
const SPELLINGS = {
  point: /^([+-]?)(\d*|[1-9]\d{0,2}(?:[,\s'’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?([eE][+-]?\d+)?$/,
  comma: /^([+-]?)(\d*|[1-9]\d{0,2}(?:[.\s'’]\d{3})+)(?:,(\d+))?([eE][+-]?\d+)?$/,
};

/** A number as people write it, with a decimal comma or with groups of digits, in the form `-1234.5`. */
export function plainNumber(written: string, mark: DecimalMark): string {
  const text = PLAIN.test(written)
    ? written
    : written.replace(/[０-９．，－]/g, (wide) => wide.normalize('NFKC')).replace(NEGATIVE, '-$1$2$3');
  const isKnown = mark === 'point' || mark === 'comma';
  if (!isKnown && EITHER_WAY.test(text) && (mark === 'unknown' || text.includes(','))) {
    throw new BadRecordError(
      `is ${text}, which has either a fraction or thousands. Set parser.decimal.mark to point or comma.`,
    );
  }
  if (mark !== 'comma' && PLAIN.test(text)) return text;
  const match = isKnown
    ? SPELLINGS[mark].exec(text)
    : (SPELLINGS.point.exec(text) ?? SPELLINGS.comma.exec(text));
  const [, sign = '', whole = '', fraction = '', exponent = ''] = match ?? [];
  if (whole + fraction === '') {
    throw new BadRecordError(
      isKnown ? `is not a number with a decimal ${mark} (parser.decimal.mark).` : 'is not a number.',
    );
  }
  return `${sign}${whole.replace(/\D/g, '')}${fraction && '.'}${fraction}${exponent}`;
}
