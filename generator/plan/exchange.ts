import { builtInDefinitions } from '../../runtime/mcp/catalogue/load.js';
import { armsOf, type Catalogue, type Method, type Type } from '../../runtime/mcp/catalogue/types.js';
import { carriesNotification } from '../../runtime/codec/protobuf/calls.js';
import { PROGRESS } from '../../runtime/mcp/message.js';
import type { ExchangeRules, MethodExchange, RelatedMember } from '../ir/exchange.js';
import type { Mapping, MethodRule } from '../../spec/mapping.js';
import type { Report } from '../diagnostics/report.js';
import type { Definitions, Schema } from '../ir/definitions.js';
import { memberFate, type MemberFate } from '../ir/member-fate.js';
import type { Model } from '../read/mapping.js';
import { mergedShape } from './protobuf/match/arms.js';
import { travels, type MethodPlan, type Plan } from '../ir/plan.js';
import { own } from './protobuf/rules.js';

// The rules that take more than one message to apply: see runtime/transport/exchange.

const MAX_PAGES = 100;

/** Where an end makes up the ids or tokens, they are small positive integers. */
export const OWN_NUMBER: Schema = { type: 'integer', minimum: 1, maximum: 2 ** 31 - 1 };

/** The requests whose receiver is given a progress token where none travels. */
const LONG_RUNNING = ['tools/call', 'resources/read', 'prompts/get'];

type Wire = Pick<Plan, 'methods' | 'encoding' | 'binding' | 'embeds'>;

/** The types of progress tokens as the wire has them. An implied one is in no revision, so it needs no fate. */
export function tokenDefinitions({ progressTokens }: Mapping): Definitions['$defs'] {
  if (progressTokens === 'numbered') return { ProgressToken: OWN_NUMBER };
  if (progressTokens !== 'implied') return {};
  const { $defs } = builtInDefinitions();
  const withoutToken = ({ properties, ...schema }: Schema): Schema => ({
    ...schema,
    properties: { ...properties, progressToken: { ...properties!.progressToken, until: '0' } },
  });
  return {
    RequestMeta: withoutToken($defs.RequestMeta!),
    ProgressParams: withoutToken($defs.ProgressParams!),
  };
}

/** The members that MCP has at the end of `path`, or undefined if it has none there. */
function typeAt(type: Type, [step, ...deeper]: string[]): Type | undefined {
  if (step === undefined) return type;
  const inner = step === '*' ? armsOf(type).find((arm) => arm.kind === 'array') : undefined;
  const next =
    inner && 'items' in inner
      ? inner.items
      : mergedShape(type)?.members.find(({ name }) => name === step)?.type;
  return next && typeAt(next, deeper);
}

/** The list that a result with a `nextCursor` is a page of. */
export function pagedList({ result }: Method): string | undefined {
  const members = (result && mergedShape(result)?.members) ?? [];
  if (!members.some(({ name }) => name === 'nextCursor')) return undefined;
  return members.find(({ type, required }) => required && type.kind === 'array')?.name;
}

class MethodPlanner {
  private readonly model: Model;
  private readonly wire: Wire;
  private readonly report: Report;
  private readonly method: Method;
  private readonly plan: MethodPlan;
  private readonly rule: MethodRule;

  constructor(model: Model, wire: Wire, report: Report, method: Method, plan: MethodPlan) {
    this.model = model;
    this.wire = wire;
    this.report = report;
    this.method = method;
    this.plan = plan;
    this.rule = own(model.mapping.methods, method.name) ?? {};
  }

  exchange(): MethodExchange {
    const { alias, nullIsAbsent, unanswered } = this.rule;
    for (const [key, names] of [
      ['alias', Object.keys(alias ?? {})],
      ['nullIsAbsent', nullIsAbsent ?? []],
    ] as const)
      for (const name of names) this.check(this.method.params, name, key);
    return {
      fromRequest: this.related(),
      alias,
      nullIsAbsent,
      unanswered: unanswered || undefined,
      gather: this.gather(),
      structuredAsText:
        (this.method.name === 'tools/call' && this.fate('result', 'structuredContent') === 'drop') ||
        undefined,
      getsToken: this.getsToken() || undefined,
    };
  }

  private fate(...path: string[]): MemberFate {
    const { encoding, embeds } = this.wire;
    const fate = encoding.kind === 'protobuf' ? memberFate(encoding.nodes, this.plan.nodes, path) : 'carried';
    return fate === 'none' && (embeds || this.plan.fate === 'embedded') ? 'carried' : fate;
  }

  private check(type: Type, path: string, key: keyof MethodRule): boolean {
    if (typeAt(type, path.split('.')) && !path.endsWith('*')) return true;
    const choices = mergedShape(type)?.members.map(({ name }) => name) ?? [];
    const part = type === this.method.params ? 'params' : 'result';
    this.report.add('unknown-member', this.model.places.key(this.rule, key), {
      type: `the ${part} of ${this.method.name}`,
      name: path,
      choices,
    });
    return false;
  }

  private related(): RelatedMember[] | undefined {
    const { params, result } = this.method;
    const members = Object.entries(this.rule.fromRequest ?? {})
      .filter(
        ([path, source]) =>
          this.check(result ?? { kind: 'null' }, path, 'fromRequest') &&
          this.check(params, source, 'fromRequest'),
      )
      .map(([path, source]) => ({ path: path.split('.'), source: source.split('.') }))
      .map((member) => ({ ...member, hasField: this.fate('result', ...member.path) === 'carried' }));
    return members.length > 0 ? members : undefined;
  }

  private gather(): MethodExchange['gather'] {
    const list = pagedList(this.method);
    const lacksCursor =
      list !== undefined &&
      (this.fate('params', 'cursor') !== 'carried' || this.fate('result', 'nextCursor') !== 'carried');
    if (lacksCursor) return { list, maxPages: this.rule.maxPages ?? MAX_PAGES };
    if (this.rule.maxPages !== undefined) {
      const help = 'pages are gathered only for a list whose cursor the wire lacks: remove it';
      this.report.add('no-effect', this.model.places.key(this.rule, 'maxPages'), {
        what: '`maxPages`',
        help,
      });
    }
    return undefined;
  }

  private getsToken(): boolean {
    const { binding, methods } = this.wire;
    if (this.model.mapping.progressTokens !== 'implied' || !LONG_RUNNING.includes(this.method.name))
      return false;
    if (
      !travels(
        methods.find(({ name }) => name === PROGRESS),
        'server',
      )
    )
      return false;
    if (binding.kind !== 'grpc-calls' || binding.notifications) return true;
    return carriesNotification(
      binding.rpcs.find(({ name }) => name === this.plan.rpc),
      PROGRESS,
    );
  }
}

/** Undefined if each message of the wire stands alone. */
export function planExchange(
  model: Model,
  catalogue: Catalogue,
  wire: Wire,
  report: Report,
): ExchangeRules | undefined {
  const entries = wire.methods
    .filter((plan) => travels(plan))
    .map(
      (plan) =>
        [
          plan.name,
          new MethodPlanner(model, wire, report, catalogue.methods.get(plan.name)!, plan).exchange(),
        ] as const,
    )
    .filter(([, rules]) => Object.values(rules).some((value) => value !== undefined));
  const progressTokens =
    model.mapping.progressTokens === 'carried' ? undefined : model.mapping.progressTokens;
  return progressTokens || entries.length > 0
    ? { progressTokens, methods: Object.fromEntries(entries) }
    : undefined;
}
