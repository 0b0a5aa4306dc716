import type { Value } from '../../../../core/sdk/index.js';
import { noSubject, RegistryError } from '../errors.js';
import { LEVELS } from '../formats/format.js';
import type { Catalog } from '../store/catalog.js';
import type { Plan } from '../store/commit.js';
import { MODES } from '../store/entries.js';
import { checkName, GLOBAL, hasPrefix, withoutContext } from '../subject-name.js';
import { bodyOf, type Call, firstStated, flag } from './call.js';

const UNSUPPORTED_KEYS = [
  'alias',
  'aliasForDeks',
  'compatibilityGroup',
  'compatibilityPolicy',
  'defaultMetadata',
  'defaultRuleSet',
  'overrideMetadata',
  'overrideRuleSet',
  'validateFields',
  'validateRules',
];

const choiceOf = <T extends string>(choices: readonly T[], value: Value | undefined): T | undefined =>
  choices.find((each) => typeof value === 'string' && each === value.toUpperCase());

export function checkWritable(catalog: Catalog, subject: string): void {
  if (!catalog.mode(subject).startsWith('READONLY')) return;
  const what = subject === GLOBAL ? 'The registry' : `Subject ${subject}`;
  throw new RegistryError('not-permitted', `${what} is in read-only mode`);
}

const configInForce = (catalog: Catalog, subject: string) => ({
  normalize: catalog.normalizes(subject),
  compatibilityLevel: catalog.level(subject),
});

export function getConfig(catalog: Catalog, call: Call): unknown {
  const { subject } = call;
  if (subject === GLOBAL || catalog.subject(subject).config || flag(call, 'defaultToGlobal')) {
    return configInForce(catalog, subject);
  }
  throw new RegistryError(
    'no-config',
    `Subject '${subject}' does not have subject-level compatibility configured`,
  );
}

export function putConfig(catalog: Catalog, call: Call): Plan {
  checkName(call.subject);
  const body = bodyOf(call);
  const invalid = (why: string): RegistryError => new RegistryError('invalid-config', why);
  const unsupported = firstStated(body, UNSUPPORTED_KEYS);
  if (unsupported)
    throw invalid(`"${unsupported}" is not supported. Set only "compatibility" and "normalize".`);
  const normalize = body.normalize ?? undefined;
  if (normalize !== undefined && typeof normalize !== 'boolean')
    throw invalid('"normalize" must be true or false.');
  const level = choiceOf(LEVELS, body.compatibility);
  if (!level && (body.compatibility || normalize === undefined)) {
    throw invalid(`Invalid compatibility level. Set "compatibility" to one of ${LEVELS.join(', ')}.`);
  }
  checkWritable(catalog, call.subject);
  const subject = catalog.subject(call.subject);
  const config = { level: level ?? subject.config?.level, normalize: normalize ?? subject.config?.normalize };
  return { entries: [{ ...subject, config }], answer: { normalize, compatibility: level } };
}

export function deleteConfig(catalog: Catalog, { subject: name }: Call): Plan {
  const subject = catalog.subject(name);
  if (!subject.config && name !== GLOBAL) throw noSubject(name);
  checkWritable(catalog, name);
  return {
    entries: subject.config ? [{ ...subject, config: undefined }] : [],
    answer: configInForce(catalog, name),
  };
}

export function getMode(catalog: Catalog, call: Call): unknown {
  const { subject } = call;
  if (subject === GLOBAL || catalog.subject(subject).mode || flag(call, 'defaultToGlobal')) {
    return { mode: catalog.mode(subject) };
  }
  throw new RegistryError('no-mode', `Subject '${subject}' does not have subject-level mode configured`);
}

export function putMode(catalog: Catalog, call: Call): Plan {
  const { subject } = call;
  checkName(subject);
  const mode = choiceOf(MODES, bodyOf(call).mode);
  if (!mode)
    throw new RegistryError('invalid-mode', `Invalid mode. Set "mode" to one of ${MODES.join(', ')}.`);
  if (mode === 'IMPORT' && catalog.mode(subject) !== 'IMPORT' && !flag(call, 'force')) {
    const isWhole = withoutContext(subject) === '';
    const isCovered = (name: string): boolean =>
      isWhole ? hasPrefix(name, subject || ':*:') : name === subject;
    if (catalog.subjects().some(({ name }) => isCovered(name) && catalog.versions(name).length > 0)) {
      throw new RegistryError('not-permitted', 'Cannot import since found existing subjects');
    }
  }
  return { entries: [{ ...catalog.subject(subject), mode }], answer: { mode } };
}

export function deleteMode(catalog: Catalog, { subject: name }: Call): Plan {
  const subject = catalog.subject(name);
  if (!subject.mode) throw noSubject(name);
  return { entries: [{ ...subject, mode: undefined }], answer: { mode: subject.mode } };
}
