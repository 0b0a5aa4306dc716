export const MECHANISMS = ['SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'] as const;
export type MechanismName = (typeof MECHANISMS)[number];

export type Outcome =
  | { readonly kind: 'challenge'; readonly reply: string; readonly next: Step }
  | { readonly kind: 'accepted'; readonly reply: string; readonly user: string }
  | { readonly kind: 'refused' };

/** Takes the client's next message. A mechanism is its first step. */
export type Step = (message: string) => Outcome;

/** It gives no reason, so that a client cannot tell an unknown user from a wrong password. */
export const REFUSED: Outcome = { kind: 'refused' };
