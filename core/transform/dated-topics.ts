import { dateFormatter, type DatePattern, DAY_MS, hasAny, perName, string } from '../sdk/index.js';

export const topicFormatSetting = {
  'topic.format': string({
    default: '${topic}-${timestamp}',
    help: 'The new name, in which ${topic} and ${timestamp} are filled in.',
  }),
};

/** The milliseconds for which a pattern's text stays the same. */
function periodOf(pattern: DatePattern): number {
  if (hasAny(pattern, 'Sf')) return 1;
  if (hasAny(pattern, 'sm')) return 1000;
  return hasAny(pattern, 'HkKha') ? 3_600_000 : DAY_MS;
}

/** Names a topic after a time. Each topic's last name is kept, since most records share it. */
export function datedTopics(template: string, pattern: DatePattern): (topic: string, ms: number) => string {
  const format = dateFormatter(pattern);
  const length = periodOf(pattern);
  const lastOf = perName((topic) => ({
    around: template.split('${topic}').join(topic).split('${timestamp}'),
    period: NaN,
    name: '',
  }));
  return (topic, ms) => {
    const last = lastOf(topic);
    const period = Math.floor(ms / length);
    if (period !== last.period) {
      last.name = last.around.join(format({ ms, nanos: 0 }));
      last.period = period;
    }
    return last.name;
  };
}
