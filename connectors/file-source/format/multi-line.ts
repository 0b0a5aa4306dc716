import { BadRecordError, type Pattern, PatternLimitError, type Schema } from '../../../core/sdk/index.js';
import type { FormatFactory } from './format.js';

const TEXT: Schema = { type: 'string' };

/** A record that would pass the bound on its size ends there, and its other lines make another. */
export function multiLine(start: Pattern): FormatFactory {
  const startsRecord = (line: string): boolean => {
    try {
      return start.occursIn(line);
    } catch (error) {
      if (error instanceof PatternLimitError)
        throw new BadRecordError(`${error.message} (multiline.start.pattern)`);
      throw error;
    }
  };
  return () => ({
    parse(first, lines) {
      const parts = [first];
      let line;
      while ((line = lines.take()) !== undefined && !startsRecord(line)) parts.push(line);
      if (line === undefined && lines.stop === 'more') return 'unfinished';
      lines.keep(parts.length);
      return [{ key: null, keySchema: null, value: parts.join('\n'), valueSchema: TEXT, line: lines.last }];
    },
  });
}
