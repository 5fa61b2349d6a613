import { TransportError } from '../errors.js';
import { LONGEST_TIMER_MS } from '../limits.js';
import type { ListenOptions } from './types.js';

const DURATIONS = [
  'connectTimeoutMs',
  'discoverTimeoutMs',
  'deadlineMs',
  'drainMs',
  'idleMs',
  'pingIntervalMs',
];
const COUNTS = ['maxMessageBytes', 'maxConnections'];

/** A spread would leave out the getters and methods of a class, and with them perhaps `authenticate`. */
function flatten(options: object): Record<string, unknown> {
  const names: string[] = [];
  for (let holder = options; holder; holder = Object.getPrototypeOf(holder) as object)
    names.push(...Object.getOwnPropertyNames(holder).filter((name) => !(name in Object.prototype)));
  return Object.fromEntries(names.map((name) => [name, Reflect.get(options, name)]));
}

/**
 * A copy that is safe to act on. Options often come from a file or the environment, where a `null` token would
 * let everyone in, and a time of `Infinity` or a string would fire its timer at once.
 */
export function checkOptions<Options extends object>(options: Options): Options {
  const checked = flatten(options);
  const demand = (name: string, what: string, isSound: (value: unknown) => boolean): void => {
    if (checked[name] !== undefined && !isSound(checked[name]))
      throw new TransportError('configuration', `\`${name}\` must be ${what}, or be left out`);
  };
  demand('token', 'a string', (value) => typeof value === 'string');
  demand('authenticate', 'a function', (value) => typeof value === 'function');
  for (const name of COUNTS)
    demand(name, 'a positive number', (value) => typeof value === 'number' && value > 0);
  for (const name of DURATIONS) {
    demand(name, 'a number of milliseconds', (value) => typeof value === 'number' && value >= 0);
    if ((checked[name] as number) > LONGEST_TIMER_MS) checked[name] = LONGEST_TIMER_MS;
  }
  const { onerror } = options as ListenOptions;
  // Any stranger can make a listener call `onerror`. If it throws, that must neither end the process nor reach the stranger.
  if (onerror) checked.onerror = (error: Error): void => void (async () => onerror(error))().catch(() => {});
  return checked as Options;
}
