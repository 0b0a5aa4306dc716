import fs from 'node:fs';
import path from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { startChromium } from '../../servers/chromium.ts';
import { runWorker } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

const browser = await startChromium();
afterAll(() => browser?.close());

const MARKUP = '<img src=x onerror="document.title=1">';
const INT64 = '9223372036854775807';

/** With HEADRACE_TEST_SCREENSHOTS set to a folder, keeps a picture of the page in each theme. */
async function photograph(page, name: string) {
  const folder = process.env.HEADRACE_TEST_SCREENSHOTS;
  for (const colorScheme of folder ? ['dark', 'light'] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: path.join(folder, `${name}-${colorScheme}.png`), fullPage: true });
  }
}

it.skipIf(!browser)(
  "makes a connector in the form, shows its records flow, mends a dead letter's cause and replays it",
  async () => {
    const dir = tempDir();
    const file = path.join(dir, 'out.txt');
    const worker = await runWorker(['--data-dir', path.join(dir, 'data')]);
    const post = async (route, body) => {
      const response = await fetch(worker.url + route, {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      expect(response.ok).toBe(true);
      return response.json();
    };
    const produce = (topic, ...values) =>
      post(`/topics/${topic}/records`, {
        records: values.map((value) => ({ value: Buffer.from(value).toString('base64') })),
      });
    const written = () => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');

    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    page.setDefaultTimeout(30_000);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on('request', (request) => request.url().startsWith(worker.url) || faults.push(request.url()));
    const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
    const field = (name) => page.getByLabel(name, { exact: true });
    const press = (role, name, within = page.getByRole('main')) =>
      within.getByRole(role, { name, exact: true }).first().press('Enter');
    const go = (name) => press('link', name, page.getByRole('navigation'));
    const confirm = (verb) => press('button', verb, page.getByRole('dialog'));

    const answer = await page.goto(`${worker.url}/console`);
    expect(answer.headers()['content-security-policy']).toContain("default-src 'none'; script-src 'self';");
    await see('No connectors yet');
    await photograph(page, 'empty');

    await post('/topics', { name: 'orders', partitions: 1 });
    await produce('orders', `{"id":${INT64}}`, MARKUP);
    await press('link', 'New connector');
    await field('Name').fill('orders-file');
    await field('Class').selectOption('org.apache.kafka.connect.file.FileStreamSinkConnector');
    await field('tasks.max').fill('many');
    await page.locator('[aria-invalid=true]').waitFor();
    await field('tasks.max').fill('2');
    await field('topics').fill('orders');
    await field('errors.tolerance').selectOption('all');
    await field('errors.deadletterqueue.topic.name').fill('orders.dead');
    await field('errors.deadletterqueue.context.headers.enable').selectOption('true');
    await field('value.converter').fill('JsonConverter');
    for (const [key, value] of [
      ['file', file],
      ['value.converter.schemas.enable', 'false'],
    ]) {
      await field('Find or add a key').fill(key);
      await page.keyboard.press('Enter');
      await page.keyboard.insertText(value);
    }
    await press('button', 'Preview');
    await see(/Bad record The value is not JSON/);
    await see('The config is valid.');
    expect(await worker.get('/connectors')).toEqual([]);
    await photograph(page, 'form');
    await press('button', 'Create');
    await see(/^Running$/);

    await go('Overview');
    await until('a rate in the diagram', async () => {
      await produce('orders', '{"id":1}');
      return (await page.locator('.flowing').count()) > 0;
    });
    expect(await page.locator('.box').last().textContent()).toMatch(
      /orders-file.*1 dead letter.*[1-9][\d.]*\/s/,
    );
    await photograph(page, 'overview');

    await page.locator('.box').first().press('Enter');
    await press('button', 'Oldest');
    await page.locator('summary', { hasText: INT64 }).press('Enter');
    await see(`"id": ${INT64}`);
    await see(MARKUP);
    expect(await page.locator('main img').count()).toBe(0);
    await photograph(page, 'topic');

    await go('Dead letters');
    await see('These counts begin');
    await photograph(page, 'letters-index');
    await press('link', 'orders-file');
    await press('button', 'Replay all');
    await see('1 still open.');
    await photograph(page, 'letters');
    expect(written()).not.toContain(MARKUP);
    await press('link', 'Edit the config');
    await field('value.converter').fill('StringConverter');
    await field('value.converter.schemas.enable').fill('');
    await press('button', 'Save');
    await see(/^Running$/);
    await photograph(page, 'connector');
    await press('link', 'Dead letters');
    await press('button', 'Replay all');
    await see(/^1 written.* 0 still open/);
    expect(
      written()
        .split('\n')
        .filter((line) => line === MARKUP),
    ).toHaveLength(1);

    const schema = { type: 'record', name: 'Row', fields: [{ name: 'id', type: 'long' }] };
    const { id } = await post('/subjects/rows-value/versions', { schema: JSON.stringify(schema) });
    await post('/topics', { name: 'rows', partitions: 1 });
    await produce('rows', [0, 0, 0, 0, id, 0xfe, ...Array(8).fill(0xff), 1]);
    await go('Topics');
    await see(/^rows$/);
    await photograph(page, 'topics');
    await press('link', 'rows');
    await see(`{"id":${INT64}}`);

    await go('Doctor');
    await see('Idle tasks');
    await photograph(page, 'doctor');

    await go('Connectors');
    await see('Counts begin');
    await photograph(page, 'connectors');
    await press('link', 'orders-file');
    await press('button', 'Stop');
    await see('Stopped.');
    const committed = JSON.stringify(await worker.get('/connectors/orders-file/offsets'), null, 2);
    await until('the last commit', async () => (await field('Offsets as JSON').inputValue()) === committed);
    const offsets = [
      { partition: { kafka_topic: 'orders', kafka_partition: 0 }, offset: { kafka_offset: 1 } },
    ];
    await field('Offsets as JSON').fill(JSON.stringify({ offsets }));
    await press('button', 'Save offsets');
    await confirm('Change');
    await see('altered successfully');
    expect(await worker.get('/connectors/orders-file/offsets')).toEqual({ offsets });
    await press('button', 'Delete');
    await confirm('Delete');
    await see('Deleted orders-file.');
    expect(await worker.get('/connectors')).toEqual([]);

    await page.goto(`${worker.url}/console/#/connectors/orders-file`);
    await see('This page cannot be shown');
    await worker.kill('SIGKILL');
    await see('The worker does not answer.');
    await photograph(page, 'offline');
    expect(faults).toEqual([]);
  },
);

it.skipIf(!browser)(
  'shows why a connector failed, keeps its secret hidden, and rests in a hidden tab',
  async () => {
    const dir = tempDir();
    const worker = await runWorker(['--data-dir', path.join(dir, 'data')]);
    const name = '<b>a#b?c%d';
    const config = {
      'connector.class': 'FileStreamSink',
      topics: 't',
      file: dir,
      'db.password': 'planted-secret',
    };
    const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
    await page.goto(`${worker.url}/console/#/new`);
    await page.getByText('JSON', { exact: true }).click();
    await page.getByLabel('Config as JSON').fill(JSON.stringify({ name, config }));
    await page.getByRole('button', { name: 'Create' }).click();
    await page.getByRole('alert').getByText(dir).waitFor();
    expect(await page.locator('h1').textContent()).toBe(name);
    expect(await page.content()).not.toContain('planted-secret');
    await photograph(page, 'failed');

    const route = `/connectors/${encodeURIComponent(name)}`;
    const click = async (label: string, request: string, verb?: string) => {
      const answered = page.waitForResponse((each) => each.request().method() !== 'GET');
      await page.getByRole('button', { name: label, exact: true }).click();
      if (verb) await page.getByRole('dialog').getByRole('button', { name: verb }).click();
      const answer = await answered;
      const sent = `${answer.request().method()} ${answer.url().replace(worker.url + route, '')}`;
      expect([sent, answer.ok()]).toEqual([request, true]);
    };
    await click('Pause', 'PUT /pause');
    await click('Resume', 'PUT /resume');

    await page.getByRole('link', { name: 'Edit' }).click();
    expect(await page.getByLabel('db.password').inputValue()).toBe('********');
    await page.getByLabel('file', { exact: true }).fill(path.join(dir, 'out'));
    await page.getByRole('button', { name: 'Save' }).click();
    await page.getByText('Running', { exact: true }).first().waitFor();
    await click('Restart task', 'POST /tasks/0/restart');
    await click('Restart', 'POST /restart?includeTasks=true');
    await click('Stop', 'PUT /stop');
    await click('Reset offsets', 'DELETE /offsets', 'Reset');

    await page.clock.install();
    await page.addInitScript(() => {
      const { fetch } = window;
      Object.defineProperty(document, 'hidden', { value: true, writable: true });
      Object.assign(window, {
        polls: 0,
        fetch: (url, init) => ((window.polls += Number(url.endsWith('/overview'))), fetch(url, init)),
      });
    });
    await page.reload();
    await page.getByRole('heading', { name }).waitFor();
    await page.clock.runFor(10_000);
    expect(await page.evaluate('polls')).toBe(0);
    await page.evaluate("document.hidden = false; document.dispatchEvent(new Event('visibilitychange'))");
    await page.getByText('Live', { exact: true }).waitFor();
  },
);
