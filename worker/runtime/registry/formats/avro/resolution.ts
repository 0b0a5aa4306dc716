import type { Problem } from '../format.js';
import { type Compare, comparePairs, problem, under } from '../pairs.js';
import { type AvroType, type EnumType, labelOf, type NamedType, type RecordType } from './types.js';

/** What each type of reader takes besides its own. */
const PROMOTIONS: Partial<Record<AvroType['kind'], readonly AvroType['kind'][]>> = {
  long: ['int'],
  float: ['int', 'long'],
  double: ['int', 'long', 'float'],
  bytes: ['string'],
  string: ['bytes'],
};

/** Where the specification's rules of schema resolution would fail for some datum. */
export function resolutionProblems(reader: AvroType, writer: AvroType): Problem[] {
  return under('name' in reader ? reader.name : reader.kind, comparePairs(reader, writer, resolve));
}

function resolve(reader: AvroType, writer: AvroType, compare: Compare<AvroType>): readonly Problem[] {
  if (writer.kind === 'union') return writer.branches.flatMap((branch) => compare(reader, branch));
  if (reader.kind === 'union') {
    const candidates = reader.branches.filter((branch) => matches(branch, writer));
    if (candidates.some((branch) => compare(branch, writer).length === 0)) return [];
    const [nearest] = candidates;
    return [
      problem('MISSING_UNION_BRANCH', `no branch of the reader's union reads ${labelOf(writer)}`),
      ...(nearest ? compare(nearest, writer) : []),
    ];
  }
  if (!matches(reader, writer)) {
    const code = reader.kind === writer.kind ? 'NAME_MISMATCH' : 'TYPE_MISMATCH';
    return [problem(code, `${labelOf(writer)} cannot be read as ${labelOf(reader)}`)];
  }
  if (reader.kind === 'record' && writer.kind === 'record') return fieldProblems(reader, writer, compare);
  if (reader.kind === 'enum' && writer.kind === 'enum') return symbolProblems(reader, writer);
  if (reader.kind === 'fixed' && writer.kind === 'fixed' && reader.size !== writer.size) {
    return [problem('FIXED_SIZE_MISMATCH', `${writer.size} bytes cannot be read as ${reader.size}`)];
  }
  return 'element' in reader && 'element' in writer
    ? under('[]', compare(reader.element, writer.element))
    : [];
}

function matches(reader: AvroType, writer: AvroType): boolean {
  if (reader.kind !== writer.kind) return PROMOTIONS[reader.kind]?.includes(writer.kind) ?? false;
  return !('fullName' in reader && 'fullName' in writer) || namesMatch(reader, writer);
}

function namesMatch(reader: NamedType, writer: NamedType): boolean {
  return reader.name === writer.name || reader.aliases.includes(writer.fullName);
}

function fieldProblems(reader: RecordType, writer: RecordType, compare: Compare<AvroType>): Problem[] {
  return [...reader.fields.values()].flatMap(({ name, aliases, type, default: fallback }) => {
    const [written, rival] = [...new Set([name, ...aliases])].flatMap(
      (each) => writer.fields.get(each) ?? [],
    );
    const at = `.${name}`;
    if (written && rival) {
      const detail = `the field "${name}" matches both "${written.name}" and "${rival.name}" of the writer`;
      return [problem('AMBIGUOUS_FIELD_ALIAS', detail, at)];
    }
    if (written) return under(at, compare(type, written.type));
    if (fallback !== undefined) return [];
    const detail = `the field "${name}" has no default, and the writer lacks it`;
    return [problem('READER_FIELD_MISSING_DEFAULT_VALUE', detail, at)];
  });
}

function symbolProblems(reader: EnumType, writer: EnumType): Problem[] {
  const missing = [...writer.symbols].filter((symbol) => !reader.symbols.has(symbol));
  if (missing.length === 0 || reader.default !== undefined) return [];
  return [
    problem('MISSING_ENUM_SYMBOLS', `the reader's enum has no default, and lacks ${missing.join(', ')}`),
  ];
}
