import { h } from '../dom.js';

export const THEME_CHOSEN = 'theme-chosen';
const KEY = 'headrace-theme';
const THEMES = { system: 'System theme', light: 'Light', dark: 'Dark' };

/** A browser may forbid storage, and the choice then lasts as long as the page. */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage);
  } catch {
    return;
  }
}

export function themePicker(): HTMLElement {
  const picker = h(
    'select',
    { 'aria-label': 'Theme' },
    Object.entries(THEMES).map(([value, label]) => h('option', { value }, label)),
  );
  withStorage((storage) => (picker.value = storage.getItem(KEY) ?? 'system'));
  document.documentElement.dataset.theme = picker.value;
  picker.onchange = () => {
    document.documentElement.dataset.theme = picker.value;
    dispatchEvent(new Event(THEME_CHOSEN));
    withStorage((storage) => storage.setItem(KEY, picker.value));
  };
  return picker;
}
