export const ROLE_KEY = {
  'converter.type': 'The prefix of the key already says whether the converter is for keys or for values.',
};

/** Configs that move away from JSON often leave `schemas.enable` behind. */
export const SCHEMALESS_KEYS = {
  ...ROLE_KEY,
  'schemas.enable': 'This converter never writes or reads a schema.',
};
