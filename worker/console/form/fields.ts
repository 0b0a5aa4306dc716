import { type Child, fill, h } from '../dom.js';

/** One key of Connect's answer to a validation. */
export interface Entry {
  readonly definition: {
    readonly type: string;
    readonly required: boolean;
    readonly default_value: string | null;
    readonly documentation: string;
    readonly group: string | null;
  } | null;
  readonly value: {
    readonly name: string;
    readonly recommended_values: readonly string[];
    readonly errors: readonly string[];
  };
}

interface Field {
  readonly element: HTMLElement;
  readonly control: HTMLElement;
  readonly errors: HTMLElement;
}

const MAIN = 'Main settings';
/** Optional keys that most people want, in the order shown, after the required ones. */
const USUAL = [
  'connection.url',
  'topics',
  'file',
  'tasks.max',
  'value.converter',
  'transforms',
  'errors.tolerance',
  'errors.deadletterqueue.topic.name',
  'errors.deadletterqueue.context.headers.enable',
];
const ELSEWHERE = ['name', 'connector.class'];

const undeclared = (name: string): Entry => ({
  definition: null,
  value: { name, recommended_values: [], errors: [] },
});

function controlOf(
  { definition, value: { name, recommended_values } }: Entry,
  value: string,
): HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement {
  const fallback = definition?.default_value ?? '';
  const choices = definition?.type === 'BOOLEAN' ? ['true', 'false'] : recommended_values;
  if (choices.length > 0 && definition?.type !== 'LIST' && definition?.type !== 'CLASS')
    return h(
      'select',
      {},
      [...new Set(['', ...choices, value])].map((each) =>
        h('option', { value: each }, each || (fallback ? `Default (${fallback})` : 'Not set')),
      ),
    );
  // An input would drop the line breaks of a query or a certificate.
  if (value.includes('\n') || /(^|\.)query$|certificate/.test(name))
    return h('textarea', { rows: 3, spellcheck: 'false' });
  const isSecret = definition?.type === 'PASSWORD';
  return h('input', {
    type: isSecret ? 'password' : 'text',
    placeholder: fallback,
    spellcheck: 'false',
    autocomplete: isSecret ? 'new-password' : 'off',
  });
}

/** A field for each key. A field is made once and never moved, so a validation cannot disturb typing. */
export class Fields {
  readonly element = h('div');
  readonly #fields = new Map<string, Field>();
  readonly #groups = new Map<string, HTMLDetailsElement>();
  readonly #config: Map<string, string>;
  readonly #changed: () => void;

  constructor(config: Map<string, string>, changed: () => void) {
    this.#config = config;
    this.#changed = changed;
    this.#group(MAIN);
  }

  /** Until `strict`, a key that has not been filled in is not marked as wrong. */
  show(entries: readonly Entry[], strict: boolean): void {
    const all = new Map(
      [...[...this.#config.keys()].map(undeclared), ...entries].map((entry) => [entry.value.name, entry]),
    );
    for (const [name, { errors, control }] of this.#fields) {
      if (all.has(name)) continue;
      fill(errors);
      control.ariaInvalid = 'false';
    }
    const rank = ([name, { definition }]: [string, Entry]): number =>
      definition?.required ? 0 : USUAL.indexOf(name) + 1 || USUAL.length + 1;
    for (const [name, entry] of [...all].sort((a, b) => rank(a) - rank(b))) {
      if (ELSEWHERE.includes(name)) continue;
      const field = this.#fields.get(name) ?? this.#add(entry);
      const errors = strict || this.#config.has(name) ? entry.value.errors : [];
      fill(field.errors, errors.join(' '));
      field.control.ariaInvalid = String(errors.length > 0);
      if (errors.length > 0) this.#reveal(field);
    }
  }

  /** Goes to a key's field, which is made if no spec declares the key. */
  focus(name: string): void {
    if (ELSEWHERE.includes(name)) return;
    const field = this.#fields.get(name) ?? this.#add(undeclared(name));
    this.#reveal(field);
    field.control.focus();
  }

  names(): Child {
    return [...this.#fields.keys()].map((value) => h('option', { value }));
  }

  #reveal({ element }: Field): void {
    element.closest('details')?.setAttribute('open', '');
  }

  #group(title: string): HTMLDetailsElement {
    const known = this.#groups.get(title);
    if (known) return known;
    const group = h(
      'details',
      { class: 'group', open: title === MAIN || title.includes(':') },
      h('summary', {}, title),
    );
    this.#groups.set(title, group);
    this.element.append(group);
    return group;
  }

  #add(entry: Entry): Field {
    const {
      definition,
      value: { name },
    } = entry;
    const id = `field-${this.#fields.size}`;
    const control = controlOf(entry, this.#config.get(name) ?? '');
    control.value = this.#config.get(name) ?? '';
    control.id = id;
    control.ariaRequired = String(definition?.required ?? false);
    control.setAttribute('aria-describedby', `${id}-errors ${id}-help`);
    control.oninput = () => {
      if (control.value === '') this.#config.delete(name);
      else this.#config.set(name, control.value);
      this.#changed();
    };
    const errors = h('div', { id: `${id}-errors`, class: 'errors' });
    const element = h(
      'div',
      { class: 'field' },
      h(
        'div',
        {},
        h('label', { for: id }, name),
        definition?.required && h('div', { class: 'quiet' }, 'Required'),
      ),
      h(
        'div',
        {},
        control,
        errors,
        h('div', { id: `${id}-help`, class: 'quiet' }, definition?.documentation),
      ),
    );
    const group = definition?.group ?? 'Connector';
    const isMain =
      !definition ||
      definition.required ||
      this.#config.has(name) ||
      USUAL.includes(name) ||
      entry.value.errors.length > 0;
    this.#group(group.includes(':') ? group : isMain ? MAIN : `More ${group.toLowerCase()} settings`).append(
      element,
    );
    const field = { element, control, errors };
    this.#fields.set(name, field);
    return field;
  }
}
