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

  /** With every node resting, the one whose rest ends first. */
  pick(): Node {
    const ready = this.#ready();
    const node =
      ready.length > 0
        ? ready[this.#turn++ % ready.length]
        : this.all.toSorted((a, b) => this.#restsUntil(a) - this.#restsUntil(b))[0];
    if (node === undefined) throw new RangeError('a cluster has at least one node');
    return node;
  }

  answered(node: Node): void {
    this.#failing.delete(node);
  }

  /** Says whether another node is ready to be tried at once. */
  failed(node: Node, wastedMs: number): boolean {
    const failures = this.#failing.get(node)?.failures ?? 0;
    const restMs = Math.min(
      Math.max(FIRST_REST_MS * 2 ** failures, wastedMs / WASTED_SHARE),
      LONGEST_REST_MS,
    );
    this.#failing.set(node, { failures: failures + 1, restsUntil: this.#now() + restMs });
    return this.#ready().length > 0;
  }

  #ready(): Node[] {
    const now = this.#now();
    return this.all.filter((node) => this.#restsUntil(node) <= now);
  }

  #restsUntil(node: Node): number {
    return this.#failing.get(node)?.restsUntil ?? 0;
  }
}
