import { messageOf, path, send } from '../api.js';
import { fill, h } from '../dom.js';
import { indented } from '../json-text.js';
import { watch } from '../live.js';
import { button, confirmed, tell } from '../parts/actions.js';
import { card, notice, padded } from '../parts/layout.js';

/** Offsets stay text all the way, since a source's may be 64-bit numbers. */
export function offsetsCard(name: string, left: AbortSignal): HTMLElement {
  const route = path`/connectors/${name}/offsets`;
  const editor = h('textarea', { rows: 14, spellcheck: 'false', 'aria-label': 'Offsets as JSON' });
  const problem = h('div', { class: 'stack' });
  let loaded = '';
  const load = async (keepEdits = false): Promise<void> => {
    try {
      const text = indented(await (await send('GET', route)).text());
      if (keepEdits && (editor.value !== loaded || text === loaded)) return;
      editor.value = loaded = text;
      fill(problem);
    } catch (error) {
      fill(problem, notice('bad', messageOf(error)));
    }
  };
  const change =
    (verb: string, consequence: string, request: () => Promise<Response>) => async (): Promise<void> => {
      if (!(await confirmed(`${verb} the offsets of ${name}?`, consequence, verb))) return;
      const { message } = (await (await request()).json()) as { message: string };
      await load();
      tell('good', message);
    };
  void load();
  // A stop commits, and saving what was read before it would move the connector back.
  let state: string | undefined;
  watch(left, ({ overview }) => {
    const before = state;
    state = overview.connectors.find((each) => each.name === name)?.state;
    if (before !== undefined && before !== state) void load(true);
  });
  return card(
    'Offsets',
    padded(problem, editor, h('p', { class: 'quiet' }, 'Stop the connector before you change them.')),
    [
      button('Refresh', load),
      button(
        'Save offsets',
        change('Change', 'Moving back repeats records, and moving forward skips them.', () =>
          send('PATCH', route, editor.value),
        ),
      ),
      button(
        'Reset offsets',
        change('Reset', 'It will start again as a new connector does.', () => send('DELETE', route)),
        'danger',
      ),
    ],
  );
}
