// Improves a draft that already builds, so that it works with real peers. For example, it drops `outputSchema` if the
// wire cannot carry `structuredContent`.

import type protobuf from 'protobufjs';
import { CANCELLED, PROGRESS } from '../../runtime/mcp/message.js';
import type { FieldRule } from '../../spec/mapping.js';
import { memberFate } from '../ir/member-fate.js';
import {
  membersOf,
  recordsOf,
  scopesOf,
  type Carrier,
  type MemberPlan,
  type Node,
  type RecordNode,
  type Scope,
} from '../ir/nodes.js';
import { methodOf, travels, type Plan } from '../ir/plan.js';
import { testsField } from '../plan/protobuf/envelope/related-field.js';
import { UNKNOWN } from '../plan/protobuf/rules.js';
import { fieldAt, oneofOf, plainMessageOf } from '../plan/protobuf/fields.js';
import type { Protos } from '../read/protos.js';
import { CATALOGUE } from './catalogue.js';
import { guess, labelOf, question, type Draft } from './draft.js';
import { NO_FIELD } from './fates.js';
import { commentOn } from './guesses.js';

function askAboutText(field: protobuf.Field, assumption: string): string {
  return question(
    `do peers put bytes in ${labelOf(field)}, or base64 text? ${assumption}; for text, write \`as: text\`.`,
  );
}

export class Review {
  private readonly plan: Plan;
  private readonly nodes: Record<string, Node>;
  private readonly protos: Protos;
  private readonly draft: Draft;

  constructor(plan: Plan, protos: Protos, draft: Draft) {
    this.plan = plan;
    this.nodes = plan.encoding.kind === 'protobuf' ? plan.encoding.nodes : {};
    this.protos = protos;
    this.draft = draft;
  }

  run(): void {
    for (const node of recordsOf(this.nodes)) {
      if (!this.plan.embeds && !node.rest) for (const scope of scopesOf(node.scope)) this.dropUnknown(scope);
      if (node.type.endsWith(' notification')) this.checkNotification(node);
      if (node.type === 'TextContent') this.allowMimeType(node);
      for (const { member, path } of membersOf(node.scope)) {
        const field = member.carriers.length === 1 ? this.fieldOf(node, member) : undefined;
        if (field) this.reviewField(node, member, path.join('.'), field);
      }
    }
    this.relateUri();
    this.relateIds();
  }

  private fieldOf(node: RecordNode, { carriers }: MemberPlan): protobuf.Field | undefined {
    const message = this.protos.message(node.message);
    return message && fieldAt(message, carriers[0]!.field);
  }

  private nodeIn(carrier: Carrier | undefined): Node | undefined {
    return carrier?.item.as === 'message' ? this.nodes[carrier.item.node] : undefined;
  }

  private isCarried(method: string, ...path: string[]): boolean {
    const roots = methodOf(this.plan, method)?.nodes ?? [];
    return this.plan.embeds || memberFate(this.nodes, roots, path) === 'carried';
  }

  private travels(method: string): boolean {
    return travels(methodOf(this.plan, method));
  }

  private dropUnknown(scope: Scope): void {
    const shape = CATALOGUE.type(scope.type);
    if (shape?.kind === 'shape' && shape.losable && !scope.unknown && !scope.others)
      this.draft.set(
        ['drop', `${shape.name}.${UNKNOWN}`],
        NO_FIELD,
        'Members that MCP does not define, in things that only describe.',
      );
  }

  private reviewField(node: RecordNode, member: MemberPlan, path: string, field: protobuf.Field): void {
    const { draft } = this;
    const { as } = member.carriers[0]!.item;
    const subject = `${node.type}.${path}`;
    // The field holds JSON text by convention, though neither its name nor its comment says so.
    const isJsonByDefault = as === 'json' && !/json/i.test(`${field.name} ${field.comment}`);
    const isContent = member.name === 'content' && field.name === 'content';
    const convert = (as: FieldRule['as'], comment?: string): void =>
      draft.extendField(field, { as }, comment, node.type);
    if (this.hidesList(member))
      draft.setField(field, { refuse: `it holds one item, and \`${member.name}\` is a list` });
    else if (subject === 'Tool.outputSchema' && !this.isCarried('tools/call', 'result', 'structuredContent'))
      draft.setField(field, {
        drop: 'a client that is given an output schema insists on structured content',
      });
    else if (subject === 'Tool.execution' && !this.travels('tasks/get'))
      draft.setField(field, { drop: 'tasks are not carried' });
    else if (/^Tool\.(in|out)putSchema$/.test(subject)) this.allowEmptySchema(node, member, field);
    else if (isJsonByDefault && field.map) {
      const doubt = `how do peers put a number or an object in ${labelOf(field)}? JSON text is assumed, and a string goes as it is.`;
      convert('text-or-json', question(doubt));
    } else if (isJsonByDefault && field.type === 'string' && member.name === 'data') convert('text-or-json');
    else if (as === 'base64' && member.name === 'data')
      convert('base64-or-text', askAboutText(field, 'Either is read, and bytes are written'));
    else if (as === 'base64' && !draft.field(field, node.type)?.as && !draft.field(field)?.as)
      convert('base64', askAboutText(field, 'Bytes are assumed'));
    else if (isJsonByDefault && isContent && /ContentBlock|SamplingBlock/.test(member.type)) {
      const rule = { json: 'content', as: 'text-block' } as const;
      draft.setField(field, rule, commentOn(field, rule));
    }
  }

  /** By convention, a message in the place of a list has the list as JSON text in its first string, which no peer expects. */
  private hidesList({ type, carriers: [carrier] }: MemberPlan): boolean {
    const inner = carrier!.collect ? undefined : this.nodeIn(carrier);
    const isHidden = ({ item, field }: Carrier): boolean => item.as === 'json' && !/json/i.test(field.name);
    return type.startsWith('array of') && inner?.kind === 'either' && inner.carriers.some(isHidden);
  }

  /** A notification without a member that it needs would be refused on its way out, and be invalid on its way in. */
  private checkNotification(node: RecordNode): void {
    const method = node.type.split(' ')[0]!;
    const params = node.scope.members.find(({ name }) => name === 'params');
    const inner = this.nodeIn(params?.carriers[0]);
    const isLacking = ({ name, required, carriers, scope, supply }: MemberPlan): boolean =>
      name !== 'progressToken' && required && carriers.length === 0 && !scope && !supply;
    if (inner?.kind !== 'record' || !inner.scope.members.some(isLacking)) return;
    const field = this.fieldOf(node, params!);
    if (field && this.draft.field(field)?.notification === method)
      this.draft.setField(field, { drop: `it lacks a field for something that ${method} needs` });
  }

  /** Peers write an empty schema for none, and no client accepts one. */
  private allowEmptySchema(node: RecordNode, { name, carriers }: MemberPlan, field: protobuf.Field): void {
    const { as } = carriers[0]!.item;
    const lost = `can ${labelOf(field)} do without the keywords of JSON Schema that it has no field for? They are dropped.`;
    if (as !== 'json')
      this.draft.extendField(field, { zero: 'absent' }, as === 'message' ? question(lost) : undefined);
    if (name === 'inputSchema' && !field.required)
      this.draft.set(
        ['messages', node.message, 'supply', name],
        { type: 'object' },
        'For a tool that has no schema.',
      );
  }

  /** Where one message is every kind of content, peers may give text a media type too. */
  private allowMimeType({ message }: RecordNode): void {
    const field = this.protos.message(message)!.fields.mime_type;
    const rule = field && this.draft.field(field);
    if (field && !(rule?.drop ?? rule?.refuse))
      this.draft.extendField(field, { elsewhere: { drop: 'text has no media type in MCP' } });
  }

  private relateUri(): void {
    const isFlat = recordsOf(this.nodes).some(
      (node) =>
        node.type === 'TextResourceContents' && node.wireOnly.some(({ writes }) => writes !== undefined),
    );
    const lacksUri =
      this.isCarried('resources/read', 'result', 'contents') &&
      !this.isCarried('resources/read', 'result', 'contents', '*', 'uri');
    if (isFlat || lacksUri)
      this.draft.extend(
        ['methods', 'resources/read'],
        { fromRequest: { 'contents.*.uri': 'uri' } },
        'Contents without a URI are those of the URI that was read.',
      );
  }

  /** The id that a notification has no other use for can say which request progress is about, or which is cancelled. */
  private relateIds(): void {
    const { encoding, exchange } = this.plan;
    if (encoding.kind !== 'protobuf' || !encoding.envelopes) return;
    if (exchange?.progressTokens === 'implied' && this.travels(PROGRESS))
      this.relateId(encoding.envelopes.server);
    if (this.travels(CANCELLED) && !this.isCarried(CANCELLED, 'params', 'requestId'))
      this.relateId(encoding.envelopes.client);
  }

  private relateId(name: string): void {
    const envelope = this.nodes[name]!;
    const { fieldsArray } = this.protos.message(envelope.message)!;
    const id = fieldsArray.find((field) => (this.draft.field(field)?.json ?? field.name) === 'id');
    if (!id || plainMessageOf(id) || oneofOf(id) || envelope.kind !== 'cases') return;
    if (envelope.related || envelope.cases.some(({ wire }) => testsField(wire, id.id))) return;
    const comment = guess(`in a notification, ${labelOf(id)} may name the request that it is about.`);
    this.draft.extendField(id, { json: 'id', related: 'id' }, comment);
  }
}
