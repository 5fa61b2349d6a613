// Guesses how an envelope carries JSON-RPC: its id, its fields for single methods, and its embedded field.

import type protobuf from 'protobufjs';
import { INTEGERS } from '../../runtime/codec/protobuf/scalars.js';
import { LOG, PROGRESS, type Side } from '../../runtime/mcp/message.js';
import { enumOf, isSingular, oneofOf, plainMessageOf, wellKnown } from '../plan/protobuf/fields.js';
import { fullName } from '../read/protos.js';
import { CATALOGUE } from './catalogue.js';
import { guess, labelOf, type Draft } from './draft.js';
import { isUsualName, MEMBER_NAMES, methodNamed, soundsLikeAnswer, wordsOf } from './words.js';

export type ServiceStyle = 'an RPC per method' | 'a typed stream' | 'a generic envelope' | 'a JSON tunnel';

const ENVELOPE_WORDS = /^(method|params|parameters|result|error|request|response|notification)$/;

export const JSON_RPC = /json_?rpc/i;

/** `params_json` is `params`. */
function bareName({ name }: protobuf.Field): string {
  return name.toLowerCase().replace(/^json_|_?json$/, '');
}

function holdsJson(field: protobuf.Field): boolean {
  return (
    isSingular(field) &&
    (['string', 'bytes'].includes(field.type) ||
      ['Struct', 'Value'].includes(wellKnown(field.resolvedType) ?? ''))
  );
}

export class EnvelopeReader {
  /** By method: which of its `request`, `result` and `notification` have a field. */
  readonly methods = new Map<string, Set<string>>();
  private readonly draft: Draft;

  constructor(draft: Draft) {
    this.draft = draft;
  }

  read(message: protobuf.Type, sides: Side[], isStream: boolean): ServiceStyle | undefined {
    const isTyped = this.routes(message, sides);
    const isGeneric = message.fieldsArray.some(
      (field) => ENVELOPE_WORDS.test(bareName(field)) && bareName(field) !== 'error',
    );
    const style = isTyped ? 'a typed stream' : isGeneric ? 'a generic envelope' : undefined;
    if (style) this.findId(message);
    for (const field of style ? message.fieldsArray.filter(holdsJson) : []) {
      const json = bareName(field);
      if (json !== field.name && /^(params|result|error)$/.test(json)) this.draft.setField(field, { json });
    }
    const spare = message.fieldsArray.filter((field) => holdsJson(field) && !this.draft.field(field));
    const payloadName = style
      ? /^(raw|embedded|raw_?json|json_?rpc_\w+)$/i
      : /json|payload|data|message|body|content|raw|frame/i;
    const isEvident =
      !style && (JSON_RPC.test(message.name + message.comment) || (isStream && spare.length === 1));
    const payload = spare.find(({ name }) => payloadName.test(name)) ?? (isEvident ? spare[0] : undefined);
    if (payload)
      this.draft.setField(
        payload,
        { json: '.' },
        guess(`${labelOf(payload)} holds the whole JSON-RPC message.`),
      );
    const related = isStream && message.fieldsArray.find(({ name }) => /^related_(request_)?id$/.test(name));
    if (related)
      this.draft.setField(
        related,
        { related: 'id' },
        guess(`${labelOf(related)} names the request that a message is about.`),
      );
    return style ?? (payload && 'a JSON tunnel');
  }

  private findId(message: protobuf.Type): void {
    const parts = message.fieldsArray.filter(({ name }) => ENVELOPE_WORDS.test(name) && name !== 'error');
    for (const holder of [message, ...parts.flatMap((field) => plainMessageOf(field) ?? [])]) {
      const soundsLikeId = (name = ''): boolean =>
        ['id', ...MEMBER_NAMES.id!].includes(wordsOf(name).join('_'));
      const id =
        holder.fieldsArray.find(({ name }) => soundsLikeId(name)) ??
        holder.fieldsArray.find(
          (field) => soundsLikeId(plainMessageOf(field)?.name) || /^(json_?)?rpc_id$/.test(field.name),
        );
      if (!id) continue;
      if (id.type in INTEGERS)
        this.draft.set(
          ['ids'],
          'numbered',
          'The wire has only integer ids, so each end numbers its requests.',
        );
      if (id.type === 'string')
        this.draft.setField(id, { json: 'id', as: 'decimal' }, 'Integer ids travel as their digits.');
      else if (id.name !== 'id')
        this.draft.setField(id, { json: 'id' }, guess(`${labelOf(id)} carries \`id\`.`));
      if (holder.fields.has_id?.type !== 'bool' || !holder.fields.method) continue;
      this.draft.setFieldIn('Request', holder.fields.has_id, { const: true });
      this.draft.setFieldIn('Notification', holder.fields.has_id, { const: false });
    }
  }

  /** Marks the fields that are for one method each. True if there are any. */
  routes(message: protobuf.Type, sides: Side[], seen = [message]): boolean {
    const marked = message.fieldsArray.filter((field) => {
      const type = isSingular(field) ? plainMessageOf(field) : undefined;
      if (!type || seen.includes(type) || field.name === 'error') return false;
      if (/error/i.test(field.name) && type.fields.code && type.fields.message) {
        this.draft.setField(field, { json: 'error' });
        return false;
      }
      const method = CATALOGUE.methods.get(methodNamed(field.name, type.name) ?? '');
      if (!method) return this.group(field, type, sides, seen);
      const canAsk = sides.some((side) => method.from.includes(side));
      const isAnswer =
        soundsLikeAnswer(type.name) || (soundsLikeAnswer(field.name) && !/Req(uest)?$/.test(type.name));
      const role = !method.result ? 'notification' : isAnswer || !canAsk ? 'result' : 'request';
      const isUsual = [field.name, type.name].some((name) => isUsualName(name, method.name));
      const comment = isUsual ? undefined : guess(`${labelOf(field)} is the ${role} of ${method.name}.`);
      this.draft.setField(field, { [role]: method.name }, comment);
      this.methods.set(method.name, (this.methods.get(method.name) ?? new Set<string>()).add(role));
      return true;
    });
    return marked.length > 0;
  }

  /** A field for several methods: either it has a field for each, or an enum that says which. */
  private group(field: protobuf.Field, type: protobuf.Type, sides: Side[], seen: protobuf.Type[]): boolean {
    if (type.fieldsArray.some(oneofOf) && this.routes(type, sides, [...seen, type])) {
      this.draft.setField(field, { json: '.' });
      return true;
    }
    if (!/notif|event/i.test(field.name + type.name)) return false;
    const kind = type.fieldsArray.find(
      (each) => enumOf(each) && Object.keys(enumOf(each)!.values).some((name) => this.enumMethod(name)),
    );
    if (!kind) return false;
    this.draft.setField(field, { json: '.', when: 'notification' });
    this.draft.setField(kind, { json: 'method' });
    for (const name of Object.keys(enumOf(kind)!.values).filter((each) => this.enumMethod(each))) {
      const method = this.enumMethod(name)!;
      this.draft.set(['enums', fullName(enumOf(kind)!), name], method);
      this.allowHabits(method);
    }
    return false;
  }

  /** Peers build such free-form params by hand, so the draft allows for the usual departures from MCP. */
  private allowHabits(method: string): void {
    if (method === PROGRESS) this.draft.extend(['methods', method], { nullIsAbsent: ['total', 'message'] });
    if (method === LOG)
      this.draft.extend(
        ['methods', method],
        { alias: { data: 'message' } },
        guess('peers may know the `data` of a log entry as `message`.'),
      );
  }

  private enumMethod(name: string): string | undefined {
    const method = methodNamed(...name.split('_').map((_, index, words) => words.slice(index).join('_')));
    return method?.startsWith('notifications/') ? method : undefined;
  }
}
