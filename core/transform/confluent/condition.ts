import { BadRecordError, Decimal, parseJson, type Value, wholeMatch } from '../../sdk/index.js';
import { kindOf } from '../fields/structs.js';
import { isNumeric, type Numeric, toFloat } from '../numbers.js';
import { PathReader, select } from './json-path.js';

/** Undefined where the answer hangs on a field that is missing or null. */
export type Condition = (value: Value) => boolean | undefined;

const MAX_DEPTH = 50;
const ORDERS: Readonly<Record<string, (order: number) => boolean>> = {
  '<': (order) => order < 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '>=': (order) => order >= 0,
};

function compareNumbers(value: Numeric, literal: Numeric): number {
  if (typeof value === 'number' && (typeof literal === 'number' || !Number.isFinite(value))) {
    const other = toFloat(literal, 'float64');
    // A float32 of 1.1 is not the double 1.1, but is what the user means by it.
    return !Number.isInteger(value) && value === Math.fround(other) ? 0 : value - other;
  }
  const exact = (number: Numeric): Decimal =>
    number instanceof Decimal ? number : Decimal.parse(String(number));
  const [a, b] = [exact(value), exact(literal)];
  const scale = Math.max(a.scale, b.scale);
  return Number(a.unscaled * 10n ** BigInt(scale - a.scale) - b.unscaled * 10n ** BigInt(scale - b.scale));
}

/** Values of different kinds are an error: to call them unequal would drop records over a pair of quotes. */
function compare(value: Value, literal: Value, field: string): number {
  if (isNumeric(value) && isNumeric(literal)) return compareNumbers(value, literal);
  if (typeof value === 'boolean' && typeof literal === 'boolean') return Number(value) - Number(literal);
  if (typeof value === 'string' && typeof literal === 'string')
    return value < literal ? -1 : Number(value > literal);
  throw new BadRecordError(
    `filter.condition compares "${field}", which is ${kindOf(value)}, with ${kindOf(literal)}.`,
  );
}

/** Joins with `||` if `decisive` is true, and with `&&` if it is false. */
function joined(parts: readonly Condition[], decisive: boolean): Condition {
  return (value) => {
    let answer: boolean | undefined = !decisive;
    for (const part of parts) {
      const own = part(value);
      if (own === decisive) return decisive;
      if (own === undefined) answer = undefined;
    }
    return answer;
  };
}

class ConditionReader extends PathReader {
  either(depth: number): Condition {
    if (depth > MAX_DEPTH) throw new Error(`The condition nests more than ${MAX_DEPTH} deep.`);
    const alternatives: Condition[] = [];
    do {
      const parts = [this.#term(depth)];
      while (this.take(/&&/y)) parts.push(this.#term(depth));
      alternatives.push(joined(parts, false));
    } while (this.take(/\|\|/y));
    return joined(alternatives, true);
  }

  #term(depth: number): Condition {
    const negated = this.take(/!/y);
    const inBrackets = this.take(/\(/y);
    const condition = inBrackets ? this.either(depth + 1) : this.#comparison();
    if (inBrackets) this.expect(/\)/y);
    if (!negated) return condition;
    return (value) => {
      const answer = condition(value);
      return answer === undefined ? undefined : !answer;
    };
  }

  #comparison(): Condition {
    this.expect(/@/y);
    const path = this.steps();
    const [operator] = this.take(/[=!]=(?!=)|=~|[<>]=?|n?in\b/iy) ?? [];
    if (!operator) return (value) => select(value, path) !== undefined;
    if (/^[=!]=$/.test(operator) && this.take(/null\b/y)) {
      return (value) => {
        const field = select(value, path);
        return field === undefined ? undefined : (field === null) === (operator === '==');
      };
    }
    const holds = this.#test(operator.toLowerCase(), path.join('.'));
    return (value) => {
      const field = select(value, path) ?? null;
      return field === null ? undefined : holds(field);
    };
  }

  #test(operator: string, name: string): (field: Value) => boolean {
    if (operator === '=~') {
      const [, source = '', flags] = this.expect(/\/((?:[^/\\]|\\.)*)\/([a-zA-Z]*)/y);
      const pattern = wholeMatch(flags ? `(?${flags})${source}` : source);
      return (field) => {
        if (typeof field === 'string') return pattern.test(field);
        throw new BadRecordError(
          `filter.condition matches "${name}", which is ${kindOf(field)}, against a pattern.`,
        );
      };
    }
    const literals = operator.endsWith('in') ? this.#list() : [this.#literal()];
    const order = ORDERS[operator] ?? ((difference: number) => difference === 0);
    const negated = operator === '!=' || operator === 'nin';
    return (field) => literals.some((literal) => order(compare(field, literal, name))) !== negated;
  }

  #list(): Value[] {
    this.expect(/\[/y);
    const items = [this.#literal()];
    while (this.take(/,/y)) items.push(this.#literal());
    this.expect(/]/y);
    return items;
  }

  #literal(): Value {
    return (
      this.quoted() ?? parseJson(this.expect(/true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d\d?)?/y)[0])
    );
  }
}

/** Reads `$.path[?(condition)]`. Where the path leads to an array, it is enough that one item meets the condition. */
export function parseCondition(text: string): Condition {
  const reader = new ConditionReader(text);
  reader.expect(/\$/y);
  const path = reader.steps();
  reader.expect(/\.?\[ *\? *\(/y);
  const condition = reader.either(0);
  reader.expect(/\) *]/y);
  reader.expect(/$/y);
  return (root) => {
    const value = select(root, path) ?? null;
    if (!Array.isArray(value)) return value === null ? undefined : condition(value);
    const answers = value.map(condition);
    return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
  };
}
