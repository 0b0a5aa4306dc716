// Prints the share of a tree of connector configs that `headrace validate` accepts, and the reasons for the rest.
// It contacts no server. Usage, after a build: node scripts/acceptance.js FOLDER [WORKER_CONFIG]
import fs from 'node:fs';
import path from 'node:path';
import { connectorFilesIn } from '../dist/worker/cli/config-files.js';
import { printable } from '../dist/worker/cli/output.js';
import { insistOnValid, reviewConnectorFiles, reviewWorkerFile } from '../dist/worker/cli/review.js';

const [root, workerConfig] = process.argv.slice(2);
if (!root || !fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
  console.error('Usage: node scripts/acceptance.js FOLDER [WORKER_CONFIG]');
  process.exit(2);
}

function configsUnder(folder) {
  const folders = fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'));
  return [
    ...connectorFilesIn(folder),
    ...folders.flatMap(({ name }) => configsUnder(path.join(folder, name))),
  ];
}

function grouped(pairs) {
  const groups = new Map();
  for (const [key, member] of pairs) groups.set(key, [...(groups.get(key) ?? []), member]);
  return [...groups];
}

const options = { workerConfig, embedded: true, elsewhere: true };
const worker = await reviewWorkerFile(options);
insistOnValid([worker]);
// Each is judged alone, since unrelated configs may share a name.
const results = configsUnder(root)
  .sort()
  .map((file) => {
    const [{ errors }] = reviewConnectorFiles([file], worker.plugins, worker, options);
    // People choose their own aliases, which would split one reason into many.
    const reasons = errors.map(
      ({ key, message }) => `${key.replace(/^(transforms|predicates)\.[^.]+/, '$1.*')}: ${message}`,
    );
    return { file: path.relative(root, file), reasons: [...new Set(reasons)] };
  });
if (results.length === 0) {
  console.error(`${root} holds no .json or .properties file.`);
  process.exit(2);
}

const folderOf = ({ file }) => (file.includes(path.sep) ? file.split(path.sep)[0] : '.');
const rows = [...grouped(results.map((result) => [folderOf(result), result])), ['(all)', results]];
const width = Math.max(...rows.map(([name]) => name.length));
for (const [name, all] of rows) {
  const accepted = all.filter(({ reasons }) => reasons.length === 0).length;
  const share = `${Math.round((100 * accepted) / all.length)}%`;
  console.log(
    printable(`${name.padEnd(width)}  ${`${accepted} of ${all.length}`.padStart(12)}  ${share.padStart(4)}`),
  );
}

const ranked = grouped(results.flatMap(({ file, reasons }) => reasons.map((reason) => [reason, file])));
if (ranked.length > 0) console.log('\nReasons, by the number of configs that have each:');
for (const [reason, files] of ranked.sort(([, a], [, b]) => b.length - a.length))
  console.log(printable(`${String(files.length).padStart(5)}  ${reason} (as in ${files[0]})`));
