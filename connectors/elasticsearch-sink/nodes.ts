const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 600_000;
/** A node that hangs takes up no more than about this share of the time. */
const WASTED_SHARE = 0.05;

interface Health {
  failures: number;
  restsUntil: number;
}

/** Takes a cluster's nodes in turn. One that fails rests, for twice as long each time, while another answers. */
export class Nodes<Node> {
  readonly all: readonly Node[];
  readonly #now: () => number;
  readonly #failing = new Map<Node, Health>();
  #turn = 0;

  constructor(all: readonly Node[], now: () => number) {
    this.all = all;
    this.#now = now;
  }

  /** One that is not in `tried`. If all of those are resting, the one whose rest ends first. */
  pick(tried?: ReadonlySet<Node>): Node {
    const [left, now] = [this.all.filter((node) => !tried?.has(node)), this.#now()];
    const ready = left.filter((node) => this.#restsUntil(node) <= now);
    const node =
      ready.length > 0
        ? ready[this.#turn++ % ready.length]
        : left.toSorted((a, b) => this.#restsUntil(a) - this.#restsUntil(b))[0];
    if (node === undefined) throw new RangeError('no node is left to try');
    return node;
  }

  answered(node: Node): void {
    this.#failing.delete(node);
  }

  failed(node: Node, wastedMs: number): void {
    const failures = this.#failing.get(node)?.failures ?? 0;
    const restMs = Math.min(
      Math.max(FIRST_REST_MS * 2 ** failures, wastedMs / WASTED_SHARE),
      LONGEST_REST_MS,
    );
    this.#failing.set(node, { failures: failures + 1, restsUntil: this.#now() + restMs });
  }

  #restsUntil(node: Node): number {
    return this.#failing.get(node)?.restsUntil ?? 0;
  }
}
