import { messageOf } from './api.js';
import { type Child, fill, h, patch } from './dom.js';
import { formPage } from './form/page.js';
import { poll } from './live.js';
import { connectorPage } from './pages/connector.js';
import { doctorPage } from './pages/doctor.js';
import { lettersPage } from './pages/letters.js';
import { connectorsPage, lettersIndexPage, topicsPage } from './pages/lists.js';
import { overviewPage } from './pages/overview.js';
import { topicPage } from './pages/topic.js';
import { button, clearMessage, messages } from './parts/actions.js';
import { empty, heading, notice } from './parts/layout.js';
import { themePicker } from './parts/theme.js';

const SECTIONS = {
  '': 'Overview',
  connectors: 'Connectors',
  topics: 'Topics',
  'dead-letters': 'Dead letters',
  doctor: 'Doctor',
};

async function pageOf(section: string, name: string, left: AbortSignal): Promise<Child> {
  switch (section) {
    case '':
      return overviewPage(left);
    case 'connectors':
      return name ? connectorPage(name, left) : connectorsPage(left);
    case 'new':
    case 'edit':
      return formPage(name || undefined);
    case 'topics':
      return name ? topicPage(name, left) : topicsPage(left);
    case 'dead-letters':
      return name ? lettersPage(name) : lettersIndexPage(left);
    case 'doctor':
      return doctorPage();
    default:
      throw new Error('The console has no such page.');
  }
}

const nav = h('nav', { 'aria-label': 'Sections' });
const main = h('main', { tabindex: -1 });
const connection = h('span', { class: 'badge' }, 'Connecting');
const outage = h('div', { class: 'outage' });
let visit: AbortController | undefined;

async function show(): Promise<void> {
  const isFirst = !visit;
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const [, section = '', name = ''] = location.hash.split('/');
  const current = section === 'new' || section === 'edit' ? 'connectors' : section;
  patch(
    nav,
    Object.entries(SECTIONS).map(([id, label]) =>
      h('a', { href: `#/${id}`, 'aria-current': id === current && 'page' }, label),
    ),
  );
  clearMessage();
  fill(main, empty('Loading…'));
  let page: Child;
  try {
    page = await pageOf(section, decodeURIComponent(name), signal);
  } catch (error) {
    const ways = [button('Try again', show), h('a', { class: 'button', href: '#/' }, 'Go to the overview')];
    page = [
      heading('This page cannot be shown'),
      notice('bad', messageOf(error)),
      h('div', { class: 'row' }, ways),
    ];
  }
  if (signal.aborted) return;
  fill(main, page);
  document.title = `${main.querySelector('h1')?.textContent} · Headrace`;
  if (!isFirst) main.focus();
  scrollTo(0, 0);
}

const brand = h(
  'span',
  { class: 'brand' },
  h('img', { src: 'icon.svg', alt: '', width: 22, height: 22 }),
  'Headrace',
);
const skip = button('Skip to the content', () => main.focus(), 'skip');
fill(
  document.body,
  h('header', { class: 'bar' }, skip, brand, nav, connection, themePicker()),
  outage,
  main,
  messages,
);
addEventListener('hashchange', () => void show());
void show();
void poll((problem) => {
  connection.className = `badge ${problem ? 'bad' : 'good'}`;
  patch(connection, problem ? 'Offline' : 'Live');
  patch(
    outage,
    problem && notice('bad', `${problem} The figures are the last known, and the console keeps trying.`),
  );
});
