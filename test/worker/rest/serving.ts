import Ajv from 'ajv/dist/2020.js';
import { parse } from 'lossless-json';
import { expect, onTestFinished } from 'vitest';
import { openApiDocument } from '../../../dist/worker/rest/openapi/document.js';
import { restServer } from '../../../dist/worker/rest/server.js';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const document = JSON.parse(JSON.stringify(openApiDocument()));
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(document, 'api');

/** What the OpenAPI document finds wrong with an answer. */
function objections(method: string, route: string, status: number, body) {
  const segments = route.split('?')[0].replace(/(?<=.)\/$/, '');
  const path = Object.keys(document.paths).find((each) =>
    new RegExp(`^${each.replace(/\{\w+\}/g, '[^/]+')}$`).test(segments),
  );
  const responses = document.paths[path]?.[method.toLowerCase()]?.responses;
  const key = status in (responses ?? {}) || status < 400 ? status : 'default';
  if (responses && !responses[key]) return `${status} is not documented`;
  if (responses && !responses[key].content) return body === '' ? undefined : 'no body is documented';
  const pointer = responses
    ? ['paths', path, method.toLowerCase(), 'responses', key, 'content', 'application/json', 'schema']
    : ['components', 'schemas', 'Error'];
  const escaped = pointer.map((part) => encodeURIComponent(String(part).replaceAll('/', '~1')));
  const validate = ajv.getSchema(`api#/${escaped.join('/')}`);
  return validate(body) ? undefined : ajv.errorsText(validate.errors);
}

/** Serves a worker's REST API. Every answer is checked against the OpenAPI document. */
export async function served(worker, log) {
  const app = restServer(worker, log);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => app.close());
  const call = async (method, route, body?, type = 'application/json') => {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(url + route, { method, body: text, headers: { 'content-type': type } });
    const answer = await response.text();
    const { status, headers } = response;
    expect(objections(method, route, status, answer && JSON.parse(answer))).toBeUndefined();
    return { status, body: answer && JSON.parse(answer), location: headers.get('location') };
  };
  const states = async (name = 's') => {
    const { connector, tasks } = (await call('GET', `/connectors/${name}/status`)).body;
    return [connector, ...tasks].map(({ state }) => state).join();
  };
  return {
    url,
    call,
    states,
    running: (name = 's') => until('it to run', async () => /^RUNNING(,RUNNING)+$/.test(await states(name))),
    /** With every number as its digits. */
    offsets: async (name = 's') =>
      parse(await (await fetch(`${url}/connectors/${name}/offsets`)).text(), null, String).offsets,
  };
}

export async function serving(config = {}, options = {}) {
  const w = await startWorker(config, options);
  return {
    ...w,
    ...(await served(w.worker, w.log)),
    config: { 'connector.class': 'ScriptedSink', topics: 't', dir: w.dir },
  };
}
