import type { Struct, Value } from '../../data/index.js';
import type { Slab } from '../slab.js';

export interface Member {
  /** What goes before the value, the comma or the brace included. */
  readonly label: Buffer;
  readonly encode: (out: Slab, value: Value) => void;
}

/**
 * Writes the members of structs whose fields are in their schema's order. A run of fields that the struct before
 * had too, as most of a change event's `source` is, is copied from where that one was written.
 */
export function memberWriter(members: readonly Member[]): (out: Slab, struct: Struct) => void {
  /** Only plain values: the contents of an object may change. */
  const values = members.map((): Value | undefined => undefined);
  /** Where each member of the last struct starts in the slab, and then where the last ends. */
  let before = new Int32Array(members.length + 1);
  let starts = new Int32Array(members.length + 1);
  let lastLayout: object | undefined;

  return (out, struct) => {
    const { layout } = out;
    let mayCopy = layout === lastLayout;
    lastLayout = undefined;
    let at = 0;
    let runFrom = 0;
    // Within for-in, V8 reads a field by its place; by its name takes a look-up.
    for (const name in struct) {
      const value = struct[name] ?? null;
      // Zero is left out, since -0 equals it.
      if (mayCopy && value === values[at] && value !== 0) {
        starts[at] = out.offset + (before[at] ?? 0) - (before[runFrom] ?? 0);
        at++;
        continue;
      }
      if (runFrom < at) out.repeat(before[runFrom] ?? 0, before[at] ?? 0);
      const member = members[at];
      if (!member) break;
      starts[at] = out.offset;
      out.bytes(member.label);
      member.encode(out, value);
      values[at] = typeof value === 'object' && value !== null ? undefined : value;
      runFrom = ++at;
      mayCopy &&= out.layout === layout;
    }
    if (runFrom < at) out.repeat(before[runFrom] ?? 0, before[at] ?? 0);
    starts[at] = out.offset;
    const used = before;
    before = starts;
    starts = used;
    lastLayout = layout;
  };
}
