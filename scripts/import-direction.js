import path from 'node:path';

const root = path.resolve(import.meta.dirname, '..');
const model = ['core/data', 'core/sdk'];

/** What each layer may import besides itself. A file belongs to the first layer that contains it. */
const layers = {
  'core/data': [],
  'core/sdk': ['core/data'],
  'core/convert/codecs': ['core/convert'],
  'core/convert': model,
  'core/transform': model,
  'core/testing': model,
  'core/log': [],
  'core/broker': ['core/log', 'core/sdk'],
  'core/wire': ['core/broker', 'core/log', 'core/sdk'],
  'core/cluster/embedded': ['core/cluster', 'core/wire', 'core/broker', 'core/log', 'core/sdk'],
  'core/cluster/kafka': ['core/cluster', 'core/wire', 'core/broker', 'core/log', 'core/sdk'],
  'core/cluster': ['core/broker', 'core/log', 'core/sdk'],
  'connectors/catalogue': ['core/sdk', 'connectors'],
  'connectors/lake-sink/formats/inspect': [...model, 'connectors'],
  connectors: [...model, 'core/convert/codecs'],
  'worker/runtime': [
    ...model,
    'core/convert',
    'core/transform',
    'core/cluster',
    'core/cluster/embedded',
    'core/cluster/kafka',
    'connectors/catalogue',
  ],
  'worker/rest': [...model, 'core/cluster', 'worker/runtime'],
  // Types, and constants that import nothing: the rest would not run in a browser.
  'worker/console': ['core/cluster', 'worker/runtime', 'worker/rest'],
  'worker/ports': ['core/sdk', 'worker/runtime', 'worker/rest'],
  'worker/library': [...model, 'core/cluster', 'worker/runtime', 'worker/ports'],
  'worker/cli': [
    ...model,
    'connectors/lake-sink/formats/inspect',
    'core/cluster',
    'core/cluster/embedded',
    'core/cluster/kafka',
    'worker/runtime',
    'worker/rest',
    'worker/ports',
  ],
};

function layerOf(file) {
  const name = path
    .relative(root, file)
    .replaceAll(path.sep, '/')
    .replace(/\.[jt]s$/, '');
  return Object.keys(layers).find((layer) => name === layer || name.startsWith(`${layer}/`));
}

/** ESLint rule: imports run one way, down the table above. */
export const importDirection = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const from = layerOf(context.filename);
    const check = ({ source }) => {
      if (typeof source?.value !== 'string' || !source.value.startsWith('.')) return;
      const to = layerOf(path.resolve(path.dirname(context.filename), source.value));
      if (from !== undefined && (to === from || layers[from].includes(to))) return;
      context.report({
        node: source,
        message: `${from ?? 'A file in no layer'} may not import ${to ?? source.value}.`,
      });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};
