import { messageOf } from '../api.js';
import { type Child, fill, h } from '../dom.js';
import { notice, type Tone } from './layout.js';

const GOOD_NEWS_MS = 5_000;

export const messages = h('div', { class: 'messages', role: 'status' });

export function clearMessage(): void {
  fill(messages);
}

/** Only good news goes away by itself. */
export function tell(tone: Tone, text: string): void {
  const message = notice(tone, h('span', {}, text), button('Close', clearMessage));
  fill(messages, message);
  if (tone === 'good') setTimeout(() => message.remove(), GOOD_NEWS_MS);
}

/** Runs what a person asked for, and shows its error. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    tell('bad', messageOf(error));
  }
}

/** While its action runs it takes no second click. It is not disabled for that, which would drop the focus. */
export function button(
  label: string,
  action: () => unknown,
  kind?: 'primary' | 'danger' | 'skip',
): HTMLButtonElement {
  const element = h('button', { type: 'button', class: kind }, label);
  element.onclick = ({ currentTarget: clicked }) => {
    if (!(clicked instanceof Element) || clicked.hasAttribute('aria-busy')) return;
    clicked.setAttribute('aria-busy', 'true');
    void attempt(action).then(() => clicked.removeAttribute('aria-busy'));
  };
  return element;
}

/** Asks before what cannot be undone. Cancel has the focus. */
export function confirmed(question: string, consequence: Child, verb: string): Promise<boolean> {
  const dialog = h('dialog', { 'aria-label': question }, h('h2', {}, question), h('div', {}, consequence));
  const cancel = button('Cancel', () => dialog.close());
  dialog.append(
    h(
      'div',
      { class: 'row' },
      cancel,
      button(verb, () => dialog.close('yes'), 'danger'),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  cancel.focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    };
  });
}
