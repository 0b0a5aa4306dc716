import { RegistryError } from './errors.js';
import { MAX_SUBJECT_LENGTH } from './limits.js';

/** The name under which the registry's own settings are kept. A context's are under `:.context:`. */
export const GLOBAL = '';
export const DEFAULT_CONTEXT = '.';

/** A context is a separate set of subjects and ids. A subject in one is written `:.context:name`. */
export function contextOf(subject: string): string {
  return /^:(\.[^:]*)/.exec(subject)?.[1] ?? DEFAULT_CONTEXT;
}

export function contextPrefix(context: string): string {
  return context === DEFAULT_CONTEXT ? GLOBAL : `:${context}:`;
}

export function withoutContext(subject: string): string {
  return subject.replace(/^:\.[^:]*:?/, '');
}

/** The one spelling of a name. One that states no context is taken to be in `context`. */
export function qualified(subject: string, context = DEFAULT_CONTEXT): string {
  return contextPrefix(subject.startsWith(':.') ? contextOf(subject) : context) + withoutContext(subject);
}

export function hasPrefix(subject: string, prefix: string): boolean {
  if (prefix.startsWith(':*:')) return withoutContext(subject).startsWith(prefix.slice(3));
  return contextOf(subject) === contextOf(prefix) && subject.startsWith(qualified(prefix));
}

export function checkName(subject: string): void {
  const bare = withoutContext(subject);
  if (subject.length > MAX_SUBJECT_LENGTH || /\p{Cc}/u.test(subject) || /^__(GLOBAL|EMPTY)$/.test(bare)) {
    throw new RegistryError(
      'invalid-subject',
      `A subject has at most ${MAX_SUBJECT_LENGTH} characters, has no control character, and is not __GLOBAL or __EMPTY.`,
    );
  }
}
