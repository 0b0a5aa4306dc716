export function quoteName(...parts: readonly string[]): string {
  return parts.map((part) => `"${part.replaceAll('"', '""')}"`).join('.');
}

/** The E form means the same whatever `standard_conforming_strings` is. */
export function quoteText(text: string): string {
  return `E'${text.replace(/['\\]/g, '$&$&')}'`;
}
