import type { Logger } from 'pino';
import type { Member } from '../placement.js';
import { connectorOf, isTask, type Layout, type Unit } from './layout.js';

const MAX_NAMED = 20;

function tasksOf(layout: Layout | undefined, { instance }: Member): Unit[] {
  return layout?.seats.find((seat) => seat.instance === instance)?.units.filter(isTask) ?? [];
}

function named(tasks: readonly Unit[]): string {
  const names = tasks.slice(0, MAX_NAMED).map((unit) => `${connectorOf(unit)}-${parseInt(unit)}`);
  return names.join(', ') + (tasks.length > MAX_NAMED ? ` and ${tasks.length - MAX_NAMED} more` : '');
}

/** Logs what a rebalance has changed. */
export function announce(
  log: Logger,
  group: string,
  self: Member,
  before: Layout | undefined,
  now: Layout,
): void {
  const ids = now.seats.map(({ id }) => id);
  if (String(before?.seats.map(({ id }) => id)) !== String(ids)) {
    log.info(`The workers of group ${group} are: ${ids.join(', ')}.`);
    if (self.url !== undefined && ids.indexOf(self.id) !== ids.lastIndexOf(self.id)) {
      log.warn(
        `Another worker also goes by ${self.id}, so calls cannot reach both. Give each its own --host or rest.advertised.host.name.`,
      );
    }
  }
  for (const { id, until } of now.vacancies) {
    if (!before?.vacancies.some((vacancy) => vacancy.id === id))
      log.info(`Worker ${id} has gone. Its tasks wait for it until ${new Date(until).toISOString()}.`);
  }
  const [had, has] = [tasksOf(before, self), tasksOf(now, self)];
  const [gained, lost] = [
    has.filter((task) => !had.includes(task)),
    had.filter((task) => !has.includes(task)),
  ];
  if (gained.length > 0) log.info(`This worker takes on ${named(gained)}.`);
  if (lost.length > 0) log.info(`This worker gives up ${named(lost)}.`);
}
