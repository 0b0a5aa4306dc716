import type { Command } from 'commander';
import type { Progress, Verdict } from '../../../core/cluster/reassign/steps.js';
import { codeOf, isStruct, messageOf, splitList } from '../../../core/sdk/index.js';
import type { PlanBody } from '../../rest/reassign-routes.js';
import { type ApiOptions, DEFAULT_URL, withApi } from '../api.js';
import { wholeNumber } from '../arguments.js';
import { EXIT, UsageError } from '../exit.js';
import { plural, show, table } from '../output.js';

interface ReassignOptions extends ApiOptions {
  readonly brokers?: readonly number[];
  readonly replicationFactor?: number;
  readonly throttle?: number;
  readonly additional?: boolean;
  readonly preserveThrottles?: boolean;
}

const STATES: Record<Progress['state'], string> = {
  done: 'done',
  moving: 'still moving',
  differs: 'not moving, and not as the plan has it',
};

export function addReassign(program: Command): void {
  const group = program.command('reassign').description("Move replicas between a Kafka cluster's brokers.");
  const step = (name: string, help: string): Command =>
    group
      .command(name)
      .description(help)
      .option('--url <url>', "the worker's REST address", DEFAULT_URL)
      .option('--json', 'print for a program');

  step('generate', 'Print a plan that spreads these topics over the brokers and their racks.')
    .argument('<topic...>')
    .option('--brokers <ids>', 'comma-separated (default: all that are running)', (text) =>
      splitList(text).map(wholeNumber),
    )
    .option('--replication-factor <count>', 'give each partition this many replicas', wholeNumber)
    .action(generate);
  step('execute', 'Begin to carry out a plan, and print the plan that undoes it.')
    .argument('<plan>', 'a JSON file')
    .option('--throttle <bytes>', 'the most bytes a second that each broker copies', wholeNumber)
    .option('--additional', 'begin though other partitions are moving')
    .action(execute);
  step(
    'verify',
    'Say how far a plan is, and remove its throttle once nothing moves. Exits 1 until it is done.',
  )
    .argument('<plan>', 'a JSON file')
    .option('--preserve-throttles', 'leave the throttle in place')
    .action(verify);
}

async function readPlan(file: string): Promise<object> {
  const [{ readBounded }, { parseJsonDocument }] = await Promise.all([
    import('../../runtime/config/bounded-file.js'),
    import('../../runtime/config/json-text.js'),
  ]);
  try {
    const plan = parseJsonDocument(readBounded(file));
    if (isStruct(plan)) return plan;
    throw new SyntaxError('must hold a JSON object, as "headrace reassign generate" prints it.');
  } catch (error) {
    throw new UsageError(`${file} ${codeOf(error) === 'ENOENT' ? 'does not exist.' : messageOf(error)}`);
  }
}

/** A partition a line, so that it can be read and edited. */
function planText({ partitions }: PlanBody): string {
  return `{"version":1,"partitions":[\n${partitions.map((each) => `  ${JSON.stringify(each)}`).join(',\n')}\n]}`;
}

function generate(topics: string[], options: ReassignOptions): Promise<void> {
  const body = { topics, brokers: options.brokers, replicationFactor: options.replicationFactor };
  return withApi(options, async (api) => {
    const { current, proposed } = await api<Record<'current' | 'proposed', PlanBody>>(
      'POST',
      ['reassignments', 'generate'],
      { body },
    );
    const copies = proposed.partitions.flatMap(({ replicas }, at) =>
      replicas.filter((id) => !current.partitions[at]?.replicas.includes(id)),
    );
    show(options, proposed, planText);
    if (!options.json)
      console.error(
        `This plan copies ${plural(copies.length, 'replica')}. Save it, and run: headrace reassign execute FILE`,
      );
  });
}

async function execute(file: string, options: ReassignOptions): Promise<void> {
  const { throttle, additional = false } = options;
  const body = await readPlan(file);
  const query = `additional=${additional}${throttle === undefined ? '' : `&throttle=${throttle}`}`;
  await withApi(options, async (api) => {
    const undo = await api<PlanBody>('POST', ['reassignments', 'execute'], { body, query });
    show(options, undo, planText);
    if (options.json) return;
    const why =
      throttle === undefined ? 'To follow it' : 'To follow it, and to remove the throttle when it is done';
    console.error(
      `Began to reassign ${plural(undo.partitions.length, 'partition')}; the plan printed undoes that. ${why}, run: headrace reassign verify ${file}`,
    );
  });
}

async function verify(file: string, options: ReassignOptions): Promise<void> {
  const body = await readPlan(file);
  const query = `preserveThrottles=${options.preserveThrottles ?? false}`;
  await withApi(options, async (api) => {
    const verdict = await api<Verdict>('POST', ['reassignments', 'verify'], { body, query });
    show(options, verdict, describeVerdict);
    if (verdict.partitions.some(({ state }) => state !== 'done')) process.exitCode = EXIT.failed;
  });
}

function describeVerdict({ partitions, throttleRemoved }: Verdict): string {
  const rows = partitions.map(({ topic, partition, replicas, state }) => [
    `${topic}-${partition}`,
    replicas.join(),
    STATES[state],
  ]);
  const throttle = throttleRemoved ? 'No throttle is left.' : 'Any throttle stays in place.';
  return `${table([['PARTITION', 'REPLICAS', ''], ...rows])}\n${throttle}`;
}
