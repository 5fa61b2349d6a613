import { armsOf, type Catalogue, type Method, type Shape, type Type } from '../mcp/catalogue/types.js';
import type { JsonObject } from '../json-value.js';
import { isLegacy } from '../mcp/era.js';
import { otherSide, type Message, type Side } from '../mcp/message.js';
import { copyOf } from './copy.js';
import { times } from './values.js';

/** One message, and what a codec needs to know of it. */
export interface Sample {
  name: string;
  from: Side;
  message: Message;
  /** The method that it is, answers, or is sent during. */
  method?: string;
  revision: string;
}

/** The choices that make one value of a type. */
export interface Style {
  /** Whether an optional member is there. */
  includes(depth: number, name?: string): boolean;
  /** Which of `count` arms or enum values. */
  choose(count: number): number;
  /** How many items, where there are `arms` kinds of item. */
  length(arms: number, depth: number, name: string): number;
  /** A value in place of the plain one, or undefined to keep that. */
  value?(type: Type, name: string): unknown;
  /** The name of a member of a map. */
  key?(): string;
  /** Members to add to an object that has the given shape. */
  extras?(shape: Shape, name: string): JsonObject;
}

const MAX_SAMPLE_DEPTH = 9;

export const SMALLEST: Style = {
  includes: (depth, name) => depth === 0 && name === 'arguments',
  choose: () => 0,
  length: () => 1,
};

/** Every member is there. Over successive turns, every arm is taken. */
export function fullest(turn: number): Style {
  return {
    includes: (depth) => depth < MAX_SAMPLE_DEPTH,
    choose: (count) => turn % count,
    length: (arms) => arms,
  };
}

const TEXTS: Record<string, string> = {
  name: 'forecast',
  uri: 'file:///notes/today.md',
  uriTemplate: 'file:///notes/{name}',
  url: 'https://example.com/sign-in',
  websiteUrl: 'https://example.com',
  src: 'https://example.com/icon.png',
  mimeType: 'text/plain',
  text: 'Rain by noon',
  version: '1.2.0',
};

const FREE_FORM = { city: 'Tromsø', days: 3 };

function live(type: Type): Type[] {
  return armsOf(type).filter(({ dormant }) => !dormant);
}

class Sampler {
  private readonly style: Style;
  private readonly revision: string;

  constructor(style: Style, revision: string) {
    this.style = style;
    this.revision = revision;
  }

  value(type: Type, name = '', depth = 0): unknown {
    if (name.endsWith('rotocolVersion')) return this.revision;
    if (name === 'supportedVersions') return [this.revision];
    const styled = this.style.value?.(type, name);
    if (styled !== undefined) return styled;
    if (type.example !== undefined) return copyOf(type.example);
    switch (type.kind) {
      case 'const':
        return type.value;
      case 'null':
        return null;
      case 'boolean':
        return this.style.choose(2) === 0;
      case 'integer':
        return Math.min(type.maximum ?? Infinity, Math.max(type.minimum ?? 0, 12));
      case 'number':
        return Math.min(type.maximum ?? Infinity, Math.max(type.minimum ?? 0, 0.7));
      case 'string':
        if (type.values) return type.values[this.style.choose(type.values.length)];
        return type.base64
          ? 'iVBORw0KGgo='
          : type.dateTime
            ? '2026-03-14T09:30:00Z'
            : (TEXTS[name] ?? `some ${name || 'text'}`);
      case 'any':
      case 'object':
        return name === '_meta' ? { 'com.example/trace': 'a1' } : { ...FREE_FORM };
      case 'array':
        return this.items(type.items, name, depth);
      case 'map':
        return Object.fromEntries(
          this.items(type.items, name, depth).map((item, index) => [
            this.style.key?.() ?? `key${index + 1}`,
            item,
          ]),
        );
      case 'union': {
        const arms = live(type);
        return this.value(arms[this.style.choose(arms.length)] ?? { kind: 'any' }, name, depth);
      }
      case 'shape':
        return { ...this.shape(type, depth), ...this.style.extras?.(type, name) };
    }
  }

  /** A request or notification, with params unless the style leaves optional ones out. */
  call(method: Method, params: Type, id: number): Message {
    const message: Message = method.result
      ? { jsonrpc: '2.0', id, method: method.name }
      : { jsonrpc: '2.0', method: method.name };
    if (method.paramsRequired || this.style.includes(0)) message.params = this.value(params);
    return message;
  }

  private items(type: Type, name: string, depth: number): unknown[] {
    const arms = live(type);
    const length = depth > MAX_SAMPLE_DEPTH ? 0 : this.style.length(arms.length, depth, name);
    const first = this.style.choose(arms.length);
    const isText = (arm: Type): boolean => arm.kind === 'shape' && arm.name.startsWith('Text');
    // Text comes first, even where the catalogue has to test for something else before it.
    const ordered = arms.toSorted((a, b) => Number(isText(b)) - Number(isText(a)));
    return times(length, (index) => this.value(ordered[(first + index) % arms.length]!, name, depth + 1));
  }

  private shape({ members, when }: Shape, depth: number): JsonObject {
    const isWanted = ({ name, required, dormant }: Shape['members'][number]): boolean =>
      !dormant &&
      depth < 3 * MAX_SAMPLE_DEPTH &&
      (required || name === when?.any?.[0] || this.style.includes(depth, name));
    return Object.fromEntries(
      members.filter(isWanted).map(({ name, type }) => [name, this.value(type, name, depth + 1)]),
    );
  }
}

/** Enough turns for the widest union and for most enums. */
const TURNS = 6;

/** For one method and sender: its requests or notifications, and its results, from the smallest up. */
export interface MethodSamples {
  method: Method;
  calls: Sample[];
  results: Sample[];
}

export function methodSamples(
  catalogue: Catalogue,
  styles = [SMALLEST, ...times(TURNS, fullest)],
): MethodSamples[] {
  const revision = catalogue.revisions.at(-1)!;
  const samplers = styles.map((style) => new Sampler(style, revision));
  return [...catalogue.methods.values()].flatMap((method) =>
    method.from.map((from) => {
      const collect = (
        label: string,
        sender: Side,
        type: Type,
        make: (sampler: Sampler, arm: Type) => Message,
      ): Sample[] => {
        // The last arm of a result is the ordinary one.
        const messages = samplers.flatMap((sampler) =>
          live(type)
            .reverse()
            .map((arm) => make(sampler, arm)),
        );
        const distinct = [...new Map(messages.map((message) => [JSON.stringify(message), message])).values()];
        return distinct.map((message, index) => ({
          name: `${method.name} ${label} ${index + 1}`,
          from: sender,
          message,
          method: method.name,
          revision,
        }));
      };
      const answer = (sampler: Sampler, arm: Type): Message => ({
        jsonrpc: '2.0',
        id: 1,
        result: sampler.value(arm),
      });
      return {
        method,
        calls: collect(method.result ? 'request' : 'notification', from, method.params, (sampler, arm) =>
          sampler.call(method, arm, 1),
        ),
        results: method.result ? collect('result', otherSide(from), method.result, answer) : [],
      };
    }),
  );
}

export function allSamples(methods: MethodSamples[]): Sample[] {
  return methods.flatMap(({ calls, results }) => [...calls, ...results]);
}

/** Calls with results, so that each of both is used. The shorter list starts again, and a notification has no result. */
export function pairsOf({ calls, results }: MethodSamples): [call: Sample, result: Sample | undefined][] {
  const longer = calls.length > results.length ? calls : results;
  return longer.map((_, index) => [calls[index % calls.length]!, results[index % results.length]]);
}

/** The catalogue with just these of its methods. */
export function only(catalogue: Catalogue, names: readonly string[]): Catalogue {
  return { ...catalogue, methods: new Map([...catalogue.methods].filter(([name]) => names.includes(name))) };
}

export function errorSamples({ errors, revisions }: Catalogue): Sample[] {
  return errors.map(({ name, code, data }) => ({
    name: `error ${name}`,
    from: 'server',
    method: 'tools/call',
    revision: revisions.at(-1)!,
    message: {
      jsonrpc: '2.0',
      id: 1,
      error: data === undefined ? { code, message: name } : { code, message: name, data },
    },
  }));
}

/** The revision whose messages show a method best: the 2026 era's are longer, and say no more about the mapping. */
export function plainestRevision(revisions: string[]): string {
  return revisions.findLast(isLegacy) ?? revisions.at(-1)!;
}
