import fs from 'node:fs';

const SOURCE = 'org.apache.kafka.connect.file.FileStreamSourceConnector';
const SINK = 'org.apache.kafka.connect.file.FileStreamSinkConnector';

// Views: the part of a body that is compared, where that is not all of it.
/** An error that Headrace explains in its own words. */
const ownWords = (body) => ({ ...body, message: typeof body.message });
const firstLine = (body) => ({ ...body, message: body.message.split('\n')[0] });
/** Connect answers a change before or after it has made the tasks, as it happens. */
const beforeTasks = (body) => ({ ...body, tasks: Array.isArray(body.tasks) });
const sorted = (names) => names.toSorted();
const filePlugins = (plugins) =>
  plugins
    .filter((each) =>
      /FileStream|\.JsonConverter|SimpleHeaderConverter|RegexRouter|RecordIsTombstone/.test(each.class),
    )
    .map((each) => JSON.stringify(each))
    .sort();
/** Help, grouping and integer widths are each product's own. */
const definition = (each) => ({
  fields: Object.keys(each).sort(),
  ...{ name: each.name, required: each.required, default_value: each.default_value },
});
const definitions = (names) => (all) =>
  names.map((name) => definition(all.find((each) => each.name === name)));
const verdict = ({ configs, groups, ...rest }) => ({
  ...rest,
  hasCommonGroup: groups.includes('Common'),
  values: ['name', 'tasks.max', 'topic', 'batch.size'].map((name) => {
    const { value } = configs.find((each) => each.value.name === name);
    return { ...value, value: value.errors.length === 0 && value.value, errors: value.errors.length };
  }),
});
/** A task's config is its connector's to choose. */
const taskIds = (tasks) => tasks.map(({ id, config }) => ({ id, file: config.file }));

const states = ({ connector, tasks }) => [connector, ...tasks].map(({ state }) => state).join();

/**
 * `send` makes a call and notes its answer; `settle` notes the first answer to a GET of which a part is as wanted.
 * `stumble` is for the one departure: a bad request on which Connect fails with a 500 is a 400 here.
 */
export async function script({ dir, send, settle, stumble }) {
  const file = `${dir}/in.txt`;
  fs.writeFileSync(file, 'one\ntwo\nthree\n');
  const source = { 'connector.class': SOURCE, file, topic: 'lines', 'tasks.max': 1 };
  const sink = { 'connector.class': SINK, file: `${dir}/out.txt`, topics: 'lines' };
  const noSuchField = {
    transforms: 'pick',
    'transforms.pick.type': 'org.apache.kafka.connect.transforms.ExtractField$Value',
    'transforms.pick.field': 'absent',
  };
  const reaches = (name, wanted) => settle(`/connectors/${name}/status`, states, wanted);
  const standsAt = (name, ...wanted) =>
    settle(
      `/connectors/${name}/offsets`,
      ({ offsets }) => offsets.map(({ offset }) => offset.position ?? offset.kafka_offset),
      wanted,
    );
  const inFile = (offset, partition = { filename: file }) => ({ offsets: [{ partition, offset }] });
  const inTopic = (offset, partition = { kafka_topic: 'lines', kafka_partition: 0 }) =>
    inFile(offset, partition);

  for (const route of ['/', '/health', '/connectors', '/connectors?expand=status', '/nothing'])
    await send('GET', route);
  await send('DELETE', '/connectors');

  // A connector that does not exist.
  for (const route of ['', '/config', '/status', '/tasks', '/tasks/0/status', '/topics', '/offsets'])
    await send('GET', `/connectors/nobody${route}`);
  for (const route of ['pause', 'resume', 'stop', 'topics/reset'])
    await send('PUT', `/connectors/nobody/${route}`);
  for (const route of ['restart', 'restart?includeTasks=true', 'tasks/0/restart'])
    await send('POST', `/connectors/nobody/${route}`);
  for (const route of ['', '/offsets']) await send('DELETE', `/connectors/nobody${route}`);
  await send('PATCH', '/connectors/nobody/config', { a: 'b' });
  await send('PATCH', '/connectors/nobody/offsets', inFile(null));

  // Configs that are refused.
  await send(
    'POST',
    '/connectors',
    { name: 'bad', config: { ...source, 'tasks.max': 0, 'batch.size': 'x' } },
    firstLine,
  );
  await send('POST', '/connectors', { config: source }, firstLine);
  await send('POST', '/connectors', { name: 'bad', config: { ...source, name: 'other' } }, ownWords);
  await send('POST', '/connectors', { name: 'bad', config: { file } }, ownWords);
  await send('POST', '/connectors', { name: 'bad', config: { 'connector.class': 'Nothing' } }, ownWords);
  await stumble('POST', '/connectors', { name: 'bad', config: source, initial_state: 'ASLEEP' });
  await stumble('POST', '/connectors', '{"name": ');
  await stumble('POST', '/connectors', { name: 'bad', config: { ...source, topic: ['a'] } });
  await send('PUT', '/connectors/bad/config', { ...source, name: 'other' }, ownWords);

  // A source's life.
  await send('POST', '/connectors', { name: ' src ', config: source }, beforeTasks);
  await reaches('src', 'RUNNING,RUNNING');
  await send('POST', '/connectors', { name: 'src', config: source });
  for (const route of ['', '/config', '/tasks/0/status', '/tasks/1/status', '/tasks/x/status'])
    await send('GET', `/connectors/src${route}`);
  await send('GET', '/connectors/src/tasks', undefined, taskIds);
  for (const query of ['expand=status&expand=info', 'expand=info', 'expand=other'])
    await send('GET', `/connectors?${query}`);
  await standsAt('src', 14);
  await settle('/connectors/src/topics', ({ src }) => src.topics, ['lines']);
  await send('PUT', '/connectors/src/topics/reset');
  await settle('/connectors/src/topics', ({ src }) => src.topics, []);
  fs.appendFileSync(file, 'four\n');
  await settle('/connectors/src/topics', ({ src }) => src.topics, ['lines']);
  await standsAt('src', 19);
  for (const route of [
    'restart',
    'restart?onlyFailed=true',
    'restart?includeTasks=true',
    'tasks/0/restart',
    'tasks/1/restart',
  ]) {
    await send('POST', `/connectors/src/${route}`);
    await reaches('src', 'RUNNING,RUNNING');
  }
  await send('PATCH', '/connectors/src/config', { 'batch.size': 5, 'tasks.max': null }, beforeTasks);
  await send('PATCH', '/connectors/src/config', { 'batch.size': 'x' }, firstLine);
  await send('PUT', '/connectors/src/config', source, beforeTasks);
  await reaches('src', 'RUNNING,RUNNING');
  for (let times = 0; times < 2; times++) await send('PUT', '/connectors/src/pause');
  await reaches('src', 'PAUSED,PAUSED');

  // Its offsets.
  await send('DELETE', '/connectors/src/offsets', undefined, ownWords);
  await send('PATCH', '/connectors/src/offsets', inFile({ position: 0 }), ownWords);
  for (let times = 0; times < 2; times++) await send('PUT', '/connectors/src/stop');
  await reaches('src', 'STOPPED');
  for (const route of ['', '/tasks', '/tasks/0/status']) await send('GET', `/connectors/src${route}`);
  for (const body of [
    {},
    { offsets: [] },
    inFile({ position: -1 }),
    inFile({ at: 1 }),
    inFile({ position: 1 }, { a: 1 }),
  ])
    await send('PATCH', '/connectors/src/offsets', body, ownWords);
  await send('PATCH', '/connectors/src/offsets', inFile(null));
  await standsAt('src');
  await send('PATCH', '/connectors/src/offsets', inFile({ position: 4 }));
  await standsAt('src', 4);
  await send('DELETE', '/connectors/src/offsets');
  await standsAt('src');
  await send('PATCH', '/connectors/src/offsets', inFile({ position: 14 }));
  await send('PUT', '/connectors/src/pause');
  await reaches('src', 'PAUSED');
  await send('PUT', '/connectors/src/resume');
  await standsAt('src', 19);

  // A sink, which finds the four lines and the last of them again.
  await send('PUT', '/connectors/snk/config', sink, beforeTasks);
  await reaches('snk', 'RUNNING,RUNNING');
  await standsAt('snk', 5);
  await settle('/connectors/snk/topics', ({ snk }) => snk.topics, ['lines']);
  await send('PUT', '/connectors/snk/stop');
  await reaches('snk', 'STOPPED');
  for (const body of [
    inTopic({ kafka_offset: 'x' }),
    inTopic({ offset: 1 }),
    inTopic({ kafka_offset: -5 }),
    inTopic(null, { kafka_topic: 'lines' }),
    inTopic(null, { kafka_topic: 'lines', kafka_partition: 'x' }),
    inTopic(null, null),
  ])
    await send('PATCH', '/connectors/snk/offsets', body, ownWords);
  await send('PATCH', '/connectors/snk/offsets', inTopic({ kafka_offset: '2' }));
  await standsAt('snk', 2);
  await send('PATCH', '/connectors/snk/offsets', inTopic(null));
  await standsAt('snk');
  await send('PATCH', '/connectors/snk/offsets', inTopic({ kafka_offset: 1 }));
  await send('DELETE', '/connectors/snk/offsets');
  await standsAt('snk');

  // Other beginnings, and a failure.
  for (const state of ['PAUSED', 'stopped']) {
    await send('POST', '/connectors', { name: `at ${state}`, config: sink, initial_state: state });
    await reaches(`at%20${state}`, state.toUpperCase());
  }
  await send('PUT', '/connectors/failing/config', { ...sink, ...noSuchField }, beforeTasks);
  await reaches('failing', 'RUNNING,FAILED');
  await send('POST', '/connectors/failing/restart?includeTasks=true&onlyFailed=true');
  await reaches('failing', 'RUNNING,FAILED');
  await send('GET', '/connectors', undefined, sorted);
  await send('DELETE', '/connectors/src');
  await send('GET', '/connectors/src');
  await settle('/connectors/src/topics', ({ src }) => src.topics, []);

  // Plugins.
  for (const query of ['', '?connectorsOnly=false'])
    await send('GET', `/connector-plugins${query}`, undefined, filePlugins);
  const keys = definitions(['topic', 'batch.size', 'name', 'tasks.max', 'errors.tolerance', 'transforms']);
  for (const name of [SOURCE, 'FileStreamSource'])
    await send('GET', `/connector-plugins/${name}/config`, undefined, keys);
  await send(
    'GET',
    '/connector-plugins/RegexRouter/config',
    undefined,
    definitions(['regex', 'replacement']),
  );
  await send('GET', '/connector-plugins/JsonConverter/config', undefined, definitions(['schemas.enable']));
  await send('GET', '/connector-plugins/Nothing/config');
  await send('GET', `/connector-plugins/${SOURCE}/config?version=[0.0.0.1]`, undefined, ownWords);
  const validate = '/connector-plugins/FileStreamSource/config/validate';
  await send('PUT', validate, { ...source, name: 'v' }, verdict);
  await send('PUT', validate, { ...source, 'tasks.max': 0 }, verdict);
  await send('PUT', validate, sink, ownWords);
  await stumble('PUT', validate, { file });
  await stumble('PUT', '/connector-plugins/Nothing/config/validate', { 'connector.class': 'Nothing' });

  // Loggers. Which there are, and their levels at the start, are each product's own.
  await send('GET', '/admin/loggers/org.example');
  await send('PUT', '/admin/loggers/org.example', { level: 'DEBUG' });
  await send('GET', '/admin/loggers/org.example');
  await send('PUT', '/admin/loggers/org.example?scope=cluster', { level: 'TRACE' });
  await settle('/admin/loggers/org.example', ({ level }) => level, 'TRACE');
  await send('GET', '/admin/loggers', undefined, (all) => all['org.example']);
  await send('PUT', '/admin/loggers/org.example', { level: 'LOUD' }, ownWords);
  await send('PUT', '/admin/loggers/org.example', {}, ownWords);
}
