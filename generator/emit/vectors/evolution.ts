import protobuf from 'protobufjs/minimal.js';
import { contextOf, type Carried } from '../../../runtime/harness/fates.js';
import { send } from '../../../runtime/harness/interpreter/index.js';
import { afterLosses, replaceAt } from '../../../runtime/harness/mutate.js';
import { plainestRevision, type Sample } from '../../../runtime/harness/samples.js';
import { spelt, type MessageVector } from '../../../runtime/harness/vectors.js';
import type { Plan } from '../../ir/plan.js';

// Frames of a peer whose .proto has more than ours.

const AUDIENCE = ['result', 'resources', 0, 'annotations', 'audience'];

/** No enum of two roles has a value as high as this. */
const NEW_VALUE = 99;

function listFor(role: string, revision: string): Sample {
  const resources = [{ uri: 'file:///a', name: 'a', annotations: { audience: [role] } }];
  const message = { jsonrpc: '2.0', id: 1, result: { resources } };
  return { name: role, from: 'server', method: 'resources/list', revision, message };
}

function carried(plan: Plan, sample: Sample): Pick<Carried, 'frame' | 'arrives'> | undefined {
  const sent = send(plan, sample.message, contextOf(sample));
  if (sent.outcome !== 'carried' || sent.frame.parts) return undefined;
  return { frame: sent.frame, arrives: afterLosses(sample.message, sent.losses) };
}

function newEnumValue(plan: Plan, revision: string): MessageVector[] {
  const sample = listFor('user', revision);
  const [user, assistant] = [sample, listFor('assistant', revision)].map((each) => carried(plan, each));
  if (!user || user.frame.bytes.length !== assistant?.frame.bytes.length || plan.encoding.kind !== 'protobuf')
    return [];
  const bytes = user.frame.bytes.map((byte, index) =>
    byte === assistant.frame.bytes[index] ? byte : NEW_VALUE,
  );
  if (!bytes.some((byte, index) => byte !== user.frame.bytes[index])) return [];
  const members = Object.values(plan.encoding.nodes).flatMap((node) =>
    node.kind === 'record' ? node.scope.members : [],
  );
  const isDropped = members.some(({ name, unknownValue }) => name === 'audience' && unknownValue);
  const { from, method } = contextOf(sample);
  const name = 'an enum value that the schema does not have';
  const base = { name, from, revision, method, ...spelt({ rpc: user.frame.rpc, bytes }) };
  if (!isDropped) return [{ ...base, expect: 'malformed' }];
  return [{ ...base, expect: 'decode', decoded: replaceAt(user.arrives, AUDIENCE, undefined) }];
}

function deployerField(plan: Plan, revision: string): MessageVector[] {
  const range = plan.encoding.kind === 'protobuf' ? plan.encoding.deployerFields : undefined;
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'a' } };
  const call = range && carried(plan, { name: 'a call', from: 'client', revision, message });
  if (!call) return [];
  const field = new protobuf.Writer().uint32(range.from * 8).uint32(1);
  const frame = spelt({ rpc: call.frame.rpc, bytes: Buffer.concat([call.frame.bytes, field.finish()]) });
  const name = "a field in the deployers' range";
  return [{ name, expect: 'decode', from: 'client', revision, ...frame, decoded: call.arrives }];
}

export function evolutionVectors(plan: Plan): MessageVector[] {
  return [newEnumValue, deployerField].flatMap((make) => make(plan, plainestRevision(plan.revisions)));
}
