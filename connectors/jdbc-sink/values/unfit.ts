/** A value that its column cannot hold. The message follows the names of both. */
export class Unfit extends Error {}

/** Hears that a column's own type is about to drop part of a value. It may throw Unfit. */
export type OnLoss = (what: string) => void;
