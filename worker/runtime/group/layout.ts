import type { Member } from '../placement.js';

export const PROTOCOL_TYPE = 'headrace';

/** What can be placed on a worker: `<task id> <connector>`, with `-` as the id of the connector itself. */
export type Unit = string;

export function unitOf(connector: string, task: number | undefined): Unit {
  return `${task ?? '-'} ${connector}`;
}

export function connectorOf(unit: Unit): string {
  return unit.slice(unit.indexOf(' ') + 1);
}

export function isTask(unit: Unit): boolean {
  return !unit.startsWith('-');
}

export interface Seat extends Member {
  readonly once?: boolean;
  readonly units: readonly Unit[];
  /** To be stopped here. The worker then joins again, and only that round gives them to another. */
  readonly leaving: readonly Unit[];
}

/** The units of a worker that has gone, while they wait for it. */
export interface Vacancy {
  readonly id: string;
  readonly units: readonly Unit[];
  /** By the wall clock of the leader that noticed. */
  readonly until: number;
}

/** The outcome of a rebalance. Every worker gets all of it. */
export interface Layout {
  readonly generation: number;
  /** How far the leader had read the config topic. */
  readonly sequence: number;
  /** Oldest first. */
  readonly seats: readonly Seat[];
  readonly vacancies: readonly Vacancy[];
}

/** What a worker says of itself when it joins. */
export interface Application extends Member {
  /** It runs with `--once`, and so needs every connector to itself. */
  readonly once?: boolean;
  /** What it is running or winding up. */
  readonly running: readonly Unit[];
  readonly last?: Layout;
}

export function unitsIn({ seats, vacancies }: Layout): Unit[] {
  return [
    ...seats.flatMap(({ units, leaving }) => [...units, ...leaving]),
    ...vacancies.flatMap(({ units }) => units),
  ];
}
