/** The name of the environment variable that stands for a connector's secret in a file. */
export function newVariable(connector: string, key: string, taken: { has(name: string): boolean }): string {
  const stem = `${connector}_${key}`
    .toUpperCase()
    .replace(/[^A-Z0-9]+/g, '_')
    .replace(/^(?=\d)/, '_');
  let variable = stem;
  for (let n = 2; taken.has(variable); n++) variable = `${stem}_${n}`;
  return variable;
}
