import { REGISTRY_SETTINGS } from '../../../core/convert/registry/settings.js';
import { defineConfig, type RegistryAccess, settingsFrom, withPrefix } from '../../../core/sdk/index.js';
import { inheritedKeys } from '../config/converters.js';
import { workerConfig as workerSpec } from '../config/worker-config.js';
import type { JobSubject } from '../threads/job.js';

export type RegistryCall = RegistryAccess['call'];
export type Registries = Readonly<Record<'key' | 'value', RegistryCall>>;

const spec = defineConfig(REGISTRY_SETTINGS);
/** A person is waiting. */
const IMPATIENT = { 'http.connect.timeout.ms': '10000', 'http.read.timeout.ms': '10000' };

/** The registries that a connector's converters use: those that they name, or else the embedded one. */
export function registriesOf(
  { config, workerConfig }: Pick<JobSubject, 'config' | 'workerConfig'>,
  embedded: RegistryCall,
): Registries {
  const standsIn = settingsFrom(workerSpec, workerConfig)['schema.registry.stand.in'];
  const of = (prefix: string): RegistryCall => {
    const own = withPrefix({ ...inheritedKeys(config, workerConfig), ...config }, prefix);
    if (standsIn || !own['schema.registry.url']?.trim()) return embedded;
    const open = async (): Promise<{ call: RegistryCall }> => {
      const { httpTransport } = await import('../../../core/convert/registry/http.js');
      return httpTransport(settingsFrom(spec, { ...own, ...IMPATIENT }), prefix);
    };
    let transport: ReturnType<typeof open> | undefined;
    return async (request) => (await (transport ??= open())).call(request);
  };
  return { key: of('key.converter.'), value: of('value.converter.') };
}
