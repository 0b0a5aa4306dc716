import { type Child, h } from '../dom.js';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

export function heading(title: string, about?: Child, actions?: Child): HTMLElement {
  return h(
    'div',
    { class: 'heading' },
    h('div', {}, h('h1', {}, title), h('div', { class: 'quiet' }, about)),
    h('div', { class: 'row' }, actions),
  );
}

export function card(title: Child, body: Child, actions?: Child): HTMLElement {
  return h(
    'section',
    { class: 'card' },
    h('header', {}, h('h2', {}, title), h('div', { class: 'row' }, actions)),
    body,
  );
}

export const padded = (...children: Child[]): HTMLElement => h('div', { class: 'padded' }, children);
export const link = (href: string, text: string): HTMLElement => h('a', { href }, text);
export const badge = (tone: Tone, text: string): HTMLElement => h('span', { class: `badge ${tone}` }, text);

export function empty(title: string, advice?: Child, action?: Child): HTMLElement {
  return h('div', { class: 'empty' }, h('strong', {}, title), advice && h('p', {}, advice), action);
}

export function notice(tone: Tone, ...children: Child[]): HTMLElement {
  return h('div', { class: `notice ${tone}`, role: tone === 'bad' && 'alert' }, children);
}

export function toneOf(state: string): Tone {
  if (state === 'RUNNING') return 'good';
  if (state === 'FAILED') return 'bad';
  return state === 'STOPPED' ? 'plain' : 'warn';
}

export const stateName = (state: string): string => state.charAt(0) + state.slice(1).toLowerCase();
export const stateBadge = (state: string): HTMLElement => badge(toneOf(state), stateName(state));

export function stats(figures: Readonly<Record<string, string>>): HTMLElement {
  return h(
    'dl',
    { class: 'stats' },
    Object.entries(figures).map(([label, value]) => h('div', {}, h('dt', {}, label), h('dd', {}, value))),
  );
}

/** A column whose title begins with `#` holds numbers. */
export function table(columns: readonly string[], rows: readonly (readonly Child[])[]): HTMLElement {
  const kind = (at: number): string | undefined => (columns[at]?.startsWith('#') ? 'number' : undefined);
  const head = h(
    'tr',
    {},
    columns.map((title, at) => h('th', { scope: 'col', class: kind(at) }, title.replace('#', ''))),
  );
  const body = rows.map((row) =>
    h(
      'tr',
      {},
      row.map((cell, at) => h('td', { class: kind(at) }, cell)),
    ),
  );
  return h('div', { class: 'scroll' }, h('table', {}, h('thead', {}, head), h('tbody', {}, body)));
}
