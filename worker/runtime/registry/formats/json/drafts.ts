import { Ajv } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { isStruct, type Value } from '../../../../../core/data/index.js';

const OPTIONS = { strict: false, validateFormats: false, logger: false } as const;

const DRAFTS = {
  'http://json-schema.org/draft-07/schema': () => new Ajv(OPTIONS),
  'https://json-schema.org/draft/2019-09/schema': () => new Ajv2019(OPTIONS),
  'https://json-schema.org/draft/2020-12/schema': () => new Ajv2020(OPTIONS),
};
type Draft = keyof typeof DRAFTS;

const checkers = new Map<Draft, Pick<Ajv, 'validate' | 'errors'>>();

function draftOf(declared: string): Draft {
  if (declared.includes('2020-12')) return 'https://json-schema.org/draft/2020-12/schema';
  if (declared.includes('2019-09')) return 'https://json-schema.org/draft/2019-09/schema';
  return 'http://json-schema.org/draft-07/schema';
}

/** Checks a schema as data, against its draft's own schema. It is never compiled, so none of its patterns runs. */
export function checkDraft(root: Value, text: string): void {
  const declared = isStruct(root) && typeof root.$schema === 'string' ? root.$schema : '';
  const draft = draftOf(declared);
  const checker = checkers.get(draft) ?? DRAFTS[draft]();
  checkers.set(draft, checker);
  // Draft 4 is draft 7 but for its boolean bounds. ajv knows only plain numbers, and rounding harms no check here.
  const isOld = declared.includes('draft-04');
  const plain: unknown = JSON.parse(text, (key, value: unknown) => {
    if (isOld && typeof value === 'boolean' && /^exclusiveM(in|ax)imum$/.test(key)) return undefined;
    return key === 'enum' && Array.isArray(value) ? value.slice(0, 1) : value;
  });
  if (checker.validate(draft, plain)) return;
  const [first] = checker.errors ?? [];
  throw new Error(`#${first?.instancePath} ${first?.message}`);
}
