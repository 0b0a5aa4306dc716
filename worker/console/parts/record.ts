import type { Shown, ShownContent } from '../../runtime/decode/shown.js';
import { type Child, h } from '../dom.js';
import { bytes } from '../figures.js';
import { indented } from '../json-text.js';
import { notice } from './layout.js';

const LINE_CHARACTERS = 200;

const lineOf = (shown: Shown | null): HTMLElement =>
  h('code', { class: shown ? 'line' : 'line quiet' }, shown ? shown.text.slice(0, LINE_CHARACTERS) : 'null');

function part(label: string, shown: Shown | null): Child {
  if (!shown) return h('div', { class: 'quiet' }, `${label} · null`);
  const { format, text, truncated, schemaId, problem } = shown;
  const facts = [
    label,
    format === 'bytes' ? 'bytes, as base64' : format,
    schemaId !== undefined && `schema ${schemaId}`,
    shown.bytes !== undefined && bytes(shown.bytes),
    truncated && 'only the beginning',
  ];
  const isJson = format !== 'text' && format !== 'bytes' && !truncated;
  return [
    h('div', { class: 'quiet' }, facts.filter(Boolean).join(' · ')),
    problem && notice('warn', problem),
    h('pre', {}, isJson ? indented(text) : text),
  ];
}

/** One line that opens to the whole record. */
export function recordRow(place: string, about: Child, record: ShownContent, more?: Child): HTMLElement {
  const { key, value, headers } = record;
  return h(
    'details',
    { class: 'record' },
    h(
      'summary',
      {},
      h('span', { class: 'place' }, place),
      h('span', { class: 'quiet line' }, about),
      lineOf(key),
      lineOf(value),
    ),
    h(
      'div',
      { class: 'padded' },
      part('Key', key),
      part('Value', value),
      headers.map((each) => part(`Header ${each.key}`, each.value)),
      more,
    ),
  );
}

export function recordTitles(place: string, about: string): HTMLElement {
  return h(
    'div',
    { class: 'titles' },
    [place, about, 'Key', 'Value'].map((title) => h('span', {}, title)),
  );
}
