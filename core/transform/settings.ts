import { boolean, custom, type Pattern, type Setting, splitList, wholeMatch } from '../sdk/index.js';

export const APACHE = 'org.apache.kafka.connect.transforms';
export const CONFLUENT = 'io.confluent.connect.transforms';

export const USE_DEFAULTS = 'replace.null.with.default';

export const defaultsSetting = {
  [USE_DEFAULTS]: boolean({ default: false, help: "Whether a null field takes its schema's default value." }),
};

/** A required list with at least one item. */
export function names(help: string): Setting<readonly string[]> {
  const parse = (text: string): readonly string[] => {
    const items = splitList(text);
    if (items.length === 0) throw new Error('needs at least one name.');
    return items;
  };
  return custom({ type: 'LIST', parse }, { help });
}

export function regex(help: string): Setting<Pattern> {
  return custom({ parse: (text) => wholeMatch(text) }, { help });
}
