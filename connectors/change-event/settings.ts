import { choice, custom } from '../../core/sdk/index.js';

function parsePlaceholder(text: string): string {
  if (text.startsWith('hex:') && !/^hex:(?:[0-9a-fA-F]{2})+$/.test(text))
    throw new Error(`"${text}" needs pairs of hexadecimal digits after hex:.`);
  return text;
}

/** The keys of every sink that understands change events. */
export const changeSettings = {
  'cdc.mode': choice(['off', 'apply'], {
    default: 'off',
    help: "With apply, records are read as Debezium's change events, and their rows are written.",
  }),
  'cdc.unavailable.value.placeholder': custom(
    { parse: parsePlaceholder },
    {
      default: '__debezium_unavailable_value',
      help: "The source's unavailable.value.placeholder, which stands for a value that the database did not send.",
    },
  ),
};
