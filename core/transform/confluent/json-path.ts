import { getField, isStruct, type Value } from '../../sdk/index.js';

/** Field names and array indexes. It leads to one value at most. */
export type JsonPath = readonly (string | number)[];

/** Reads the tokens of a JSONPath. */
export class PathReader {
  #at = 0;

  constructor(readonly text: string) {}

  /** Moves past `token`, a sticky expression, if it comes next. */
  take(token: RegExp): RegExpExecArray | null {
    while (this.text[this.#at] === ' ') this.#at++;
    token.lastIndex = this.#at;
    const found = token.exec(this.text);
    if (found) this.#at = token.lastIndex;
    return found;
  }

  expect(token: RegExp): RegExpExecArray {
    const found = this.take(token);
    if (found) return found;
    const rest = this.text.slice(this.#at);
    throw new Error(
      rest === ''
        ? `The JSONPath "${this.text}" ends too soon.`
        : `The JSONPath "${this.text}" is not supported from "${rest.slice(0, 30)}" on. See docs/transforms.md for what is.`,
    );
  }

  quoted(): string | undefined {
    const found = this.take(/'((?:[^'\\]|\\['"\\])*)'|"((?:[^"\\]|\\['"\\])*)"/y);
    return (found?.[1] ?? found?.[2])?.replace(/\\(.)/g, '$1');
  }

  steps(): JsonPath {
    const steps: (string | number)[] = [];
    for (let found; (found = this.take(/\.([\p{L}\p{N}_$@-]+)|\[(\d+)\]|\.?\[(?= *['"])/uy));) {
      const [, name, index] = found;
      if (name ?? index) steps.push(name ?? Number(index));
      else {
        steps.push(this.quoted() ?? this.expect(/(?!)/y)[0]);
        this.expect(/]/y);
      }
    }
    return steps;
  }
}

/** `$.a.b`, `$["a"]["b"]` or `a.b`. */
export function parseJsonPath(text: string): JsonPath {
  const reader = new PathReader(text.startsWith('$') ? text : `$.${text}`);
  reader.expect(/\$/y);
  const path = reader.steps();
  reader.expect(/$/y);
  return path;
}

/** Undefined where there is nothing at the path. */
export function select(root: Value, path: JsonPath): Value | undefined {
  let value: Value | undefined = root;
  for (const step of path) {
    if (typeof step === 'number') value = Array.isArray(value) ? value[step] : undefined;
    else if (value instanceof Map) value = value.get(step);
    else value = isStruct(value) ? getField(value, step) : undefined;
  }
  return value;
}
