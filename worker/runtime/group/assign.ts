import { type Application, connectorOf, isTask, type Layout, type Unit, type Vacancy } from './layout.js';

export interface Round {
  readonly generation: number;
  readonly sequence: number;
  readonly applications: readonly Application[];
  readonly units: readonly Unit[];
  readonly now: number;
  readonly delayMs: number;
}

interface Hand {
  readonly application: Application;
  /** Its units in the last layout. Undefined for a newcomer. */
  readonly had: ReadonlySet<Unit> | undefined;
  /** What it had, and so may be about to start, and what it says that it runs. */
  readonly holds: ReadonlySet<Unit>;
  /** What it should have in the end. */
  readonly units: Unit[];
}

/**
 * Spreads connectors, and tasks, evenly over the workers, moving as few as it can. A unit that must move goes to nobody
 * in this round: its worker stops it and joins again, and the next round grants it.
 */
export function assign({ generation, sequence, applications, units, now, delayMs }: Round): Layout {
  const last = newestLayout(applications, generation);
  const wanted = new Set(units);
  const stillWanted = (some: readonly Unit[]): Unit[] => some.filter((unit) => wanted.has(unit));
  const hands = bySeniority(applications, last).map((application): Hand => {
    const seat = last?.seats.find(({ instance }) => instance === application.instance);
    const holds = new Set([...(seat?.units ?? []), ...application.running]);
    return { application, had: seat && new Set(seat.units), holds, units: stillWanted(seat?.units ?? []) };
  });
  const [senior] = hands;
  const takers = senior?.application.once ? [senior] : hands.filter(({ application }) => !application.once);
  const waiting = vacanciesAfter(last, hands, now, senior?.application.once ? 0 : delayMs).map((vacancy) => ({
    ...vacancy,
    units: stillWanted(vacancy.units),
  }));
  const vacancies = fill(
    waiting.filter((vacancy) => vacancy.units.length > 0),
    takers.filter(({ had }) => !had),
  );

  const taken = new Set([...hands, ...vacancies].flatMap((each) => each.units));
  for (const unit of units) if (!taken.has(unit)) bestFor(unit, takers)?.units.push(unit);
  for (const ofTasks of [false, true]) level(takers, ofTasks);

  const granted = (hand: Hand): Unit[] =>
    hand.units.filter(
      (unit) => hand.had?.has(unit) || hands.every((other) => other === hand || !other.holds.has(unit)),
    );
  const grants = new Map(hands.map((hand) => [hand, granted(hand)]));
  const given = new Set([...[...grants.values()].flat(), ...vacancies.flatMap((vacancy) => vacancy.units)]);
  const seats = hands.map((hand) => {
    const { instance, id, url, once } = hand.application;
    const leaving = stillWanted([...hand.holds]).filter((unit) => !given.has(unit));
    return { instance, id, url, once, units: grants.get(hand) ?? [], leaving };
  });
  return { generation, sequence, seats, vacancies };
}

/** A layout from this generation or a later one is from before the group was deleted and made again. */
function newestLayout(applications: readonly Application[], generation: number): Layout | undefined {
  return applications
    .flatMap(({ last }) => (last && last.generation < generation ? last : []))
    .sort((a, b) => b.generation - a.generation)[0];
}

/** Of newcomers, those that will stay come first. */
function bySeniority(applications: readonly Application[], last: Layout | undefined): Application[] {
  const order = last?.seats.map(({ instance }) => instance) ?? [];
  const rank = ({ instance, once }: Application): number =>
    order.includes(instance) ? order.indexOf(instance) : order.length + (once ? 1 : 0);
  return applications.toSorted((a, b) => rank(a) - rank(b) || (a.id < b.id ? -1 : 1));
}

function vacanciesAfter(
  last: Layout | undefined,
  hands: readonly Hand[],
  now: number,
  delayMs: number,
): Vacancy[] {
  const present = new Set(hands.map(({ application }) => application.instance));
  const gone = (last?.seats ?? []).filter(({ instance, once }) => !present.has(instance) && !once);
  return [...(last?.vacancies ?? []), ...gone.map(({ id, units }) => ({ id, units, until: Infinity }))]
    .map((vacancy) => ({ ...vacancy, until: Math.min(vacancy.until, now + delayMs) }))
    .filter(({ until }) => until > now);
}

/** A worker that comes back gets its own units, and any other newcomer the oldest vacancy. Returns those that are left. */
function fill(vacancies: readonly Vacancy[], newcomers: readonly Hand[]): Vacancy[] {
  const [open, idle] = [new Set(vacancies), new Set(newcomers)];
  for (const mustMatch of [true, false]) {
    for (const vacancy of open) {
      const heir = [...idle].find(({ application }) => !mustMatch || application.id === vacancy.id);
      if (!heir) continue;
      heir.units.push(...vacancy.units);
      open.delete(vacancy);
      idle.delete(heir);
    }
  }
  return [...open];
}

function load({ units }: Hand, ofTasks: boolean): number {
  return units.filter((unit) => isTask(unit) === ofTasks).length;
}

function siblings({ units }: Hand, unit: Unit): number {
  const connector = connectorOf(unit);
  return units.filter((each) => isTask(each) && connectorOf(each) === connector).length;
}

/** The lightest, and of equals the one with the fewest tasks of that connector. */
function bestFor(unit: Unit, hands: readonly Hand[]): Hand | undefined {
  const ofTasks = isTask(unit);
  const least = Math.min(...hands.map((hand) => load(hand, ofTasks)));
  return hands
    .filter((hand) => load(hand, ofTasks) === least)
    .sort((a, b) => siblings(a, unit) - siblings(b, unit))[0];
}

function level(hands: readonly Hand[], ofTasks: boolean): void {
  for (;;) {
    const sorted = hands.toSorted((a, b) => load(a, ofTasks) - load(b, ofTasks));
    const [lightest, heaviest] = [sorted[0], sorted.at(-1)];
    if (!lightest || !heaviest || load(heaviest, ofTasks) - load(lightest, ofTasks) <= 1) return;
    // First what it has not begun, and then a task of the connector that is spread worst.
    const ease = (unit: Unit): number =>
      heaviest.holds.has(unit)
        ? siblings(heaviest, unit) - siblings(lightest, unit)
        : Number.MAX_SAFE_INTEGER;
    const eases = heaviest.units.map((unit) => (isTask(unit) === ofTasks ? ease(unit) : -Infinity));
    lightest.units.push(...heaviest.units.splice(eases.lastIndexOf(Math.max(...eases)), 1));
  }
}
