export const MASK = '********';
/** `${provider:key}` or `${provider:path:key}`. The groups are the provider's name, and the rest. */
export const REFERENCE = /\$\{([\w.-]{1,100}):([^{}]*)\}/g;
