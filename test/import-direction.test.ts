import path from 'node:path';
import { Linter } from 'eslint';
import { expect, it } from 'vitest';
import { importDirection } from '../scripts/import-direction.js';

const root = path.resolve(import.meta.dirname, '..');
const config = {
  plugins: { headrace: { rules: { direction: importDirection } } },
  rules: { 'headrace/direction': 'error' },
};

it.each([
  ['connectors/file-sink/task.js', "import '../../core/sdk/index.js'", 0],
  ['connectors/file-sink/task.js', "import '../../core/broker/broker.js'", 1],
  ['connectors/file-sink/task.js', "await import('../../worker/runtime/worker.js')", 1],
  ['core/log/segment.js', "export * from '../data/schema.js'", 1],
  ['core/broker/broker.js', "import '../wire/server.js'", 1],
  ['worker/runtime/worker.js', "import '../../connectors/catalogue.js'", 0],
  ['worker/runtime/worker.js', "import '../../connectors/jdbc-source/index.js'", 1],
])('in %s, "%s" draws %i errors', (file, code, count) => {
  const messages = new Linter({ cwd: root }).verify(code, config, path.join(root, file));
  expect(messages.map(({ ruleId }) => ruleId)).toEqual(Array(count).fill('headrace/direction'));
});
