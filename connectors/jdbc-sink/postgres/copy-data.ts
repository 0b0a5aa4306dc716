import type { Cell } from '../values/column-type.js';
import { cellText } from '../values/texts.js';

const HEADER_BYTES = 5;
const GUESSED_CELL_BYTES = 24;
/** Up to this length, a loop is quicker than a call into the runtime. */
const SHORT_TEXT = 64;
const [TAB, NEWLINE, SPACE, BACKSLASH, LAST_ASCII] = [9, 10, 32, 92, 127];
const ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };

/** Rows in COPY's text format, as one CopyData message. They go straight into bytes, with no string for a line. */
export function copyData(rows: readonly (readonly Cell[])[]): Buffer {
  let message = Buffer.allocUnsafe(HEADER_BYTES + rows.length * (rows[0]?.length ?? 0) * GUESSED_CELL_BYTES);
  let end = HEADER_BYTES;
  for (const row of rows) {
    for (const cell of row) {
      const text = cell === null ? '\\N' : cellText(cell);
      // A UTF-16 unit takes three bytes at most, and an escape two.
      const most = end + 3 * text.length + 1;
      if (most > message.length) {
        const larger = Buffer.allocUnsafe(Math.max(most, 2 * message.length));
        message.copy(larger, 0, 0, end);
        message = larger;
      }
      if (cell === null) end += message.write(text, end);
      else if (text.length <= SHORT_TEXT && writePlain(text, message, end)) end += text.length;
      else
        end += message.write(
          text.replace(/[\\\t\n\r]/g, (char) => ESCAPES[char] ?? char),
          end,
        );
      message[end++] = TAB;
    }
    message[end - 1] = NEWLINE;
  }
  message.write('d');
  message.writeUInt32BE(end - 1, 1);
  return message.subarray(0, end);
}

/** False at the first character that is not printable ASCII, or needs an escape. */
function writePlain(text: string, message: Buffer, start: number): boolean {
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < SPACE || code > LAST_ASCII || code === BACKSLASH) return false;
    message[start + at] = code;
  }
  return true;
}
