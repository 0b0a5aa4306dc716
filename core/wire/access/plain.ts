import { createHash, timingSafeEqual } from 'node:crypto';
import { REFUSED, type Step } from './mechanism.js';
import type { Users } from './users.js';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();

/** RFC 4616. */
export function plain(users: Users): Step {
  return (message) => {
    const [actAs, user = '', password = '', ...rest] = message.split('\0');
    const matches = timingSafeEqual(digest(password), digest(users.get(user) ?? ''));
    const accepted = matches && users.has(user) && rest.length === 0 && (actAs === '' || actAs === user);
    return accepted ? { kind: 'accepted', reply: '', user } : REFUSED;
  };
}
