import type { Plan } from '../../../generator/ir/plan.js';
import { isObject, type JsonPath } from '../../json-value.js';
import type { Message } from '../../mcp/message.js';
import { valueAt } from '../expect.js';
import { carriedPart, contextOf } from '../fates.js';
import { send } from '../interpreter/index.js';
import { print } from '../interpreter/json.js';
import { replaceAt } from '../mutate.js';
import type { Sample } from '../samples.js';

/** A small message in which a node of the plan writes the value at `path`. */
export interface Site {
  node: string;
  sample: Sample;
  path: JsonPath;
  /** The values that the node has written in any of the samples. */
  seen: unknown[];
}

function pathsOf(plan: Plan, sample: Sample): Map<string, JsonPath[]> {
  const paths = new Map<string, JsonPath[]>();
  const writes = (node: string, path: JsonPath): unknown =>
    paths.set(node, [...(paths.get(node) ?? []), path]);
  return send(plan, sample.message, contextOf(sample), { writes }).outcome === 'carried' ? paths : new Map();
}

/** The site without the list items and members that the node can do without, so that a probe is quick and plain. */
function pruned(plan: Plan, site: Site): Site {
  let { sample, path } = site;
  const typed = carriedPart(plan, sample, 'typed') !== undefined;
  const keep = (message: Message, at = path): void => {
    const smaller = { ...sample, message };
    const isReached = pathsOf(plan, smaller)
      .get(site.node)
      ?.some((each) => `${each}` === `${at}`);
    const sent = isReached && send(plan, message, contextOf(smaller));
    if (sent && sent.outcome === 'carried' && (sent.frame.route === 'typed' || !typed))
      [sample, path] = [smaller, at];
  };
  for (let depth = 1; depth <= path.length; depth++) {
    const outer = path.slice(0, depth);
    const holder = valueAt(sample.message, outer);
    if (Array.isArray(holder) && depth < path.length)
      keep(replaceAt(sample.message, outer, [holder[path[depth] as number]]), path.with(depth, 0));
    for (const name of isObject(holder) ? Object.keys(holder) : [])
      if (name !== path[depth]) keep(replaceAt(sample.message, [...outer, name], undefined));
  }
  return { ...site, sample, path };
}

/** Messages for the nodes that MCP's own examples miss: embedded ones, and errors and notifications in each call. */
export function* sideSamples({ binding }: Plan, smallest: Sample[]): Generator<Sample> {
  const notifications = smallest.filter(({ from, message }) => from === 'server' && message.id === undefined);
  for (const sample of smallest) {
    const { name, method, message } = sample;
    yield { ...sample, name: `${name}, embedded`, message: { ...message, jsonrpc: '3.0' } };
    if (message.result === undefined) continue;
    const error = { code: -32602, message: 'no', data: { a: 1 } };
    yield { ...sample, name: `an error for ${method}`, message: { jsonrpc: '2.0', id: 1, error } };
    for (const each of binding.kind === 'grpc-calls' && sample.from === 'server' ? notifications : [])
      yield { ...each, name: `${each.name}, during ${method}`, method };
  }
}

/** A site for each node that some sample reaches. */
export function findSites(plan: Plan, samples: Sample[]): Site[] {
  const sites = new Map<string, Site & { size: number; texts: Set<string> }>();
  for (const whole of samples) {
    const { sample } = carriedPart(plan, whole, 'typed') ?? carriedPart(plan, whole) ?? {};
    const size = print(sample?.message).length;
    for (const [node, paths] of sample ? pathsOf(plan, sample) : []) {
      // A result that is sent in parts is written item by item, so not every path is one of the message's.
      const [path] = paths.filter((each) => valueAt(sample!.message, each) !== undefined);
      if (!path) continue;
      const site = sites.get(node) ?? {
        node,
        sample: sample!,
        path,
        seen: [],
        size,
        texts: new Set<string>(),
      };
      sites.set(node, size < site.size ? { ...site, sample: sample!, path, size } : site);
      for (const value of paths.map((each) => valueAt(sample!.message, each))) {
        const { size: before } = site.texts;
        if (value !== undefined && site.texts.add(print(value)).size > before) site.seen.push(value);
      }
    }
  }
  return [...sites.values()].map((site) => pruned(plan, site));
}
