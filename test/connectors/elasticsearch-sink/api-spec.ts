// Judges a request by Elasticsearch's API specification, as Elastic publishes it for generating clients.
import fs from 'node:fs';

const file = new URL('../../../node_modules/@elastic/request-converter/dist/schema.json', import.meta.url);
const { endpoints, types } = JSON.parse(fs.readFileSync(file, 'utf8'));
const nameOf = ({ namespace, name }) => `${namespace}.${name}`;
const named = new Map(types.map((type) => [nameOf(type.name), type]));
const instance = (namespace, name) => ({ kind: 'instance_of', type: { namespace, name } });

/** What the request breaks, and what it uses that has an age. */
interface Finding {
  faults: string[];
  uses: { what: string; since: string }[];
}

const merged = (findings: Finding[]): Finding => ({
  faults: findings.flatMap(({ faults }) => faults),
  uses: findings.flatMap(({ uses }) => uses),
});
const fault = (text: string): Finding => ({ faults: [text], uses: [] });
const must = (holds: boolean, text: string) => (holds ? merged([]) : fault(text));
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

function standing({ availability, deprecation }, what: string): Finding {
  const stack = availability?.stack;
  return merged([
    must(!deprecation, `${what} is deprecated`),
    must(
      !availability || (stack && (stack.stability ?? 'stable') === 'stable'),
      `${what} is not stable on the stack`,
    ),
    { faults: [], uses: stack?.since ? [{ what, since: stack.since }] : [] },
  ]);
}

function lineOf(type) {
  return type ? [type, ...lineOf(type.inherits && named.get(nameOf(type.inherits.type)))] : [];
}

function judgeMembers(value, properties, at: string, isOpen = false): Finding {
  if (!isObject(value)) return fault(`${at} is not an object`);
  const members = Object.entries(value).map(([name, member]) => {
    const property = properties.find((each) => each.name === name || each.aliases?.includes(name));
    if (!property) return must(isOpen, `${at}.${name} is unknown`);
    return merged([standing(property, `${at}.${name}`), judge(member, property.type, `${at}.${name}`)]);
  });
  const required = properties.filter((each) => each.required);
  return merged([...members, ...required.map(({ name }) => must(name in value, `${at}.${name} is missing`))]);
}

function judge(value, shape, at: string): Finding {
  switch (shape.kind) {
    case 'user_defined_value':
      return merged([]);
    case 'literal_value':
      return must(value === shape.value, `${at} is not ${shape.value}`);
    case 'array_of':
      return Array.isArray(value)
        ? merged(value.map((item) => judge(item, shape.value, at)))
        : fault(`${at} is not a list`);
    case 'dictionary_of':
      if (!isObject(value)) return fault(`${at} is not an object`);
      return merged(
        Object.entries(value).map(([name, member]) => judge(member, shape.value, `${at}.${name}`)),
      );
    case 'union_of': {
      const findings = shape.items.map((item) => judge(value, item, at));
      return findings.toSorted((a, b) => a.faults.length - b.faults.length)[0];
    }
  }
  const { namespace, name } = shape.type;
  if (namespace === '_builtins')
    return must((value === null ? 'null' : typeof value) === name, `${at} is not a ${name}`);
  const type = named.get(nameOf(shape.type));
  // A type parameter, such as the document.
  if (!type) return merged([]);
  if (type.kind === 'type_alias') return judge(value, type.type, at);
  if (type.kind === 'enum') {
    const member = type.members.find((each) => each.name === String(value));
    return member ? standing(member, `${at}=${value}`) : fault(`${at} cannot be ${value}`);
  }
  const line = lineOf(type);
  const isOpen = line.some(({ behaviors }) =>
    behaviors?.some((each) => each.type.name === 'AdditionalProperties'),
  );
  return judgeMembers(
    value,
    line.flatMap(({ properties }) => properties),
    at,
    isOpen,
  );
}

function judgeBulk(text: string): Finding {
  const lines = text.split('\n');
  const findings = [must(lines.pop() === '', 'the last line has no newline')];
  while (lines.length > 0) {
    const action = JSON.parse(lines.shift());
    findings.push(judge(action, instance('_global.bulk', 'OperationContainer'), 'action'));
    const source = action.delete ? {} : JSON.parse(lines.shift());
    if (action.update) findings.push(judge(source, instance('_global.bulk', 'UpdateAction'), 'update'));
  }
  return merged(findings);
}

function judgeQuery(query: URLSearchParams, request): Finding {
  const known = [...request.query, ...named.get('_spec_utils.CommonQueryParameters').properties];
  const typed = [...query].map(([name, text]) => [
    name,
    /^(true|false)$/.test(text) ? text === 'true' : text,
  ]);
  return judgeMembers(Object.fromEntries(typed), known, 'query');
}

export function judgeRequest({ method, url, text }): Finding & { endpoint?: string } {
  const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
  const fits = ({ methods, path }) =>
    methods.includes(method) && new RegExp(`^${path.replace(/\{\w+\}/g, '[^_/][^/]*')}$`).test(pathname);
  const endpoint = endpoints.find(({ urls }) => urls.some(fits));
  if (!endpoint) return fault(`there is no ${method} ${pathname}`);
  const request = named.get(nameOf(endpoint.request));
  let body;
  if (text === '') body = must(!endpoint.requestBodyRequired, 'the body is missing');
  else if (endpoint.name === 'bulk') body = judgeBulk(text);
  else body = judgeMembers(JSON.parse(text), request.body.properties ?? [], 'body');
  const standings = [standing(endpoint, endpoint.name), standing(endpoint.urls.find(fits), pathname)];
  return { endpoint: endpoint.name, ...merged([...standings, judgeQuery(searchParams, request), body]) };
}
