import { defineApi } from '../../api.js';
import { array, int16, string } from '../../codec/index.js';
import { refusalOf } from '../../refusal.js';

export const saslHandshake = defineApi({
  key: 17,
  name: 'SaslHandshake',
  versions: [0, 1],
  beforeLogin: true,
  request: { mechanism: string },
  response: { errorCode: int16.default(0), mechanisms: array(string) },
  handle({ mechanism }, context) {
    const mechanisms = [...(context.listener.mechanisms?.keys() ?? [])];
    try {
      context.login.choose(mechanism, context.version === 0);
      return { mechanisms };
    } catch (error) {
      context.channel.hangUp();
      return { ...refusalOf(error, context), mechanisms };
    }
  },
});
