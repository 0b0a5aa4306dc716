import type { Leaf, Node, Repeat } from './parser.js';

/** `fork` goes on with the next instruction and keeps `to` to fall back on; `lazy-fork` does the reverse. */
interface Branch {
  readonly kind: 'jump' | 'fork' | 'lazy-fork' | 'end-turn';
  to: number;
}

export type Instruction =
  | Leaf
  | Branch
  | { readonly kind: 'begin-turn' }
  | { readonly kind: 'open' | 'close'; readonly group: number }
  | { readonly kind: 'atomic'; readonly body: Program }
  | {
      readonly kind: 'look';
      readonly body: Program;
      readonly negated: boolean;
      readonly behind: number | undefined;
    };

/** It has matched on running off its end. */
export type Program = readonly Instruction[];

const MAX_INSTRUCTIONS = 100_000;

export class Compiler {
  /** Whether what a group holds can decide a match. */
  hasReferences = false;
  #size = 0;

  constructor(readonly source: string) {}

  compile(tree: Node): Program {
    const program: Instruction[] = [];
    this.#emit(tree, program);
    return program;
  }

  #emit(node: Node, out: Instruction[]): void {
    if (++this.#size > MAX_INSTRUCTIONS) {
      throw new Error(`"${this.source.slice(0, 200)}" is too large. Shorten it, or lower its {counts}.`);
    }
    switch (node.kind) {
      case 'sequence':
        for (const part of node.parts) this.#emit(part, out);
        return;
      case 'choice':
        return this.#choice(node.parts, out);
      case 'repeat':
        return this.#repeat(node, out);
      case 'capture':
        out.push({ kind: 'open', group: node.group });
        this.#emit(node.body, out);
        out.push({ kind: 'close', group: node.group });
        return;
      case 'atomic':
      case 'look':
        out.push({ ...node, body: this.compile(node.body) });
        return;
      default:
        this.hasReferences ||= node.kind === 'reference';
        out.push(node);
    }
  }

  #choice(parts: readonly Node[], out: Instruction[]): void {
    const exits: Branch[] = [];
    for (const [index, part] of parts.entries()) {
      const fork = index < parts.length - 1 ? branch('fork', out) : undefined;
      this.#emit(part, out);
      if (!fork) break;
      exits.push(branch('jump', out));
      fork.to = out.length;
    }
    for (const exit of exits) exit.to = out.length;
  }

  /** Counted turns are written out one by one. As in Java, a turn that matches nothing is the last. */
  #repeat({ body, min, max, lazy }: Repeat, out: Instruction[]): void {
    const exits: Branch[] = [];
    const mayBeEmpty = body.kind !== 'character';
    const turns = max === Infinity ? min + 1 : max;
    let start = 0;
    for (let turn = 0; turn < turns; turn++) {
      start = out.length;
      if (turn >= min) exits.push(branch(lazy ? 'lazy-fork' : 'fork', out));
      if (mayBeEmpty) out.push({ kind: 'begin-turn' });
      this.#emit(body, out);
      if (mayBeEmpty) exits.push(branch('end-turn', out));
    }
    if (max === Infinity) out.push({ kind: 'jump', to: start });
    for (const exit of exits) exit.to = out.length;
  }
}

function branch(kind: Branch['kind'], out: Instruction[]): Branch {
  const instruction = { kind, to: -1 };
  out.push(instruction);
  return instruction;
}
