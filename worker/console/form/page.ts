import type { PluginBody } from '../../rest/plugin-routes.js';
import type { PreviewReport } from '../../runtime/preview/report.js';
import { call, messageOf, path, send } from '../api.js';
import { type Child, fill, h } from '../dom.js';
import { plural, shortClass } from '../figures.js';
import { links } from '../links.js';
import { attempt, button, clearMessage } from '../parts/actions.js';
import { card, empty, heading, notice, padded } from '../parts/layout.js';
import { type Entry, Fields } from './fields.js';
import { readPasted } from './pasted.js';
import { previewOf } from './preview.js';

const TYPING_PAUSE_MS = 400;
const CLASS = 'connector.class';
const PREVIEW_RECORDS = 3;

function classOptions(plugins: readonly PluginBody[], current = ''): Child {
  const ofType = (type: string): Child =>
    plugins
      .filter((each) => each.type === type)
      .map((each) => h('option', { value: each.class }, `${shortClass(each.class)} (${each.class})`));
  return [
    h('option', { value: '' }, 'Choose…'),
    current && !plugins.some((each) => each.class === current) && h('option', { value: current }, current),
    h('optgroup', { label: 'Sources' }, ofType('source')),
    h('optgroup', { label: 'Sinks' }, ofType('sink')),
  ];
}

/** Makes a connector, or changes `existing`. A secret left as its mask is kept by the worker. */
export async function formPage(existing?: string): Promise<Child> {
  const plugins = await call<PluginBody[]>('GET', '/connector-plugins');
  const stored = existing
    ? await call<Record<string, string>>('GET', path`/connectors/${existing}/config`)
    : {};
  const config = new Map(Object.entries(stored));
  const name = h('input', { id: 'name', readonly: existing !== undefined, autocomplete: 'off' });
  const kind = h('select', { id: 'class' });
  const json = h('textarea', { rows: 14, spellcheck: 'false', 'aria-label': 'Config as JSON' });
  const finder = h('input', {
    list: 'keys',
    'aria-label': 'Find or add a key',
    placeholder: 'Find or add a key, then Enter',
    size: 30,
  });
  const [keys, settings, preview] = [
    h('datalist', { id: 'keys' }),
    h('div'),
    h('div', { class: 'stack', tabindex: -1 }),
  ];
  const verdict = h('div', { class: 'stack', role: 'status' });
  let fields: Fields;
  let isStrict = existing !== undefined;
  let asked = 0;
  let timer: number | undefined;

  const showJson = (): void => {
    json.value = JSON.stringify(Object.fromEntries(config), null, 2);
  };
  const validate = async (): Promise<void> => {
    clearTimeout(timer);
    const [turn, className] = [++asked, config.get(CLASS)];
    if (!className) return void fill(verdict, isStrict && notice('bad', 'Choose a class.'));
    try {
      const { configs } = await call<{ configs: Entry[] }>(
        'PUT',
        path`/connector-plugins/${className}/config/validate`,
        Object.fromEntries(config),
      );
      if (turn !== asked) return;
      fields.show(configs, isStrict);
      fill(keys, fields.names());
      const errors = configs.flatMap(({ value }) =>
        value.errors.map((error) => h('li', {}, h('code', {}, value.name), ` ${error}`)),
      );
      if (errors.length === 0) fill(verdict, notice('good', 'The config is valid.'));
      else
        fill(
          verdict,
          isStrict && notice('bad', h('strong', {}, plural(errors.length, 'problem')), h('ul', {}, errors)),
        );
    } catch (error) {
      if (turn === asked) fill(verdict, notice('bad', messageOf(error)));
    }
  };
  const changed = (): void => {
    showJson();
    clearTimeout(timer);
    timer = window.setTimeout(() => void validate(), TYPING_PAUSE_MS);
  };
  const rebuild = (): Promise<void> => {
    fields = new Fields(config, changed);
    name.value = config.get('name') ?? '';
    fill(kind, classOptions(plugins, config.get(CLASS))).value = config.get(CLASS) ?? '';
    fill(
      settings,
      config.get(CLASS)
        ? fields.element
        : empty('Choose a class', 'Its settings appear here. Or paste a config under JSON.'),
    );
    showJson();
    return validate();
  };
  const strictly = (action?: () => Promise<void>) => async (): Promise<void> => {
    // What was pasted and could not be read must not be passed over.
    readPasted(json.value);
    isStrict = true;
    clearMessage();
    await validate();
    await action?.();
  };
  const draft = (): object => ({ name: name.value, config: Object.fromEntries(config) });
  const showPreview = async (): Promise<void> => {
    fill(preview);
    fill(
      preview,
      previewOf(
        await call<PreviewReport>('POST', '/preview', { connectors: [draft()], records: PREVIEW_RECORDS }),
      ),
    ).focus();
  };
  const save = async (): Promise<void> => {
    if (existing) await send('PUT', path`/connectors/${existing}/config`, Object.fromEntries(config));
    else await send('POST', '/connectors', draft());
    location.hash = links.connector(existing ?? name.value.trim());
  };

  name.oninput = () => {
    config.set('name', name.value);
    changed();
  };
  kind.onchange = () => {
    config.set(CLASS, kind.value);
    void rebuild();
  };
  finder.onkeydown = ({ key }) => {
    if (key !== 'Enter' || !finder.value.trim()) return;
    fields.focus(finder.value.trim());
    finder.value = '';
  };
  json.onchange = () =>
    void attempt(() => {
      const pasted = readPasted(json.value);
      config.clear();
      for (const [key, value] of pasted) config.set(key, value);
      config.set('name', existing ?? pasted.get('name') ?? name.value);
      return rebuild();
    });
  await rebuild();

  const field = (label: string, control: HTMLElement): Child =>
    h('div', { class: 'field' }, h('label', { for: control.id }, label), control);
  const actions = [
    button('Validate', strictly()),
    button('Preview', strictly(showPreview)),
    button(existing ? 'Save' : 'Create', strictly(save), 'primary'),
  ];
  // Closed at first, since it shows in the clear what is typed into a password field.
  const asJson = h('details', { class: 'group' }, h('summary', {}, 'JSON'), padded(json));
  return [
    heading(
      existing ? `Edit ${existing}` : 'New connector',
      'A preview shows real records at each step, and changes nothing',
    ),
    h(
      'div',
      { class: 'editor' },
      card('Config', [field('Name', name), field('Class', kind), settings], [finder, keys]),
      h(
        'aside',
        { class: 'stack' },
        h('section', { class: 'card' }, padded(h('div', { class: 'row' }, actions), verdict), asJson),
      ),
    ),
    preview,
  ];
}
