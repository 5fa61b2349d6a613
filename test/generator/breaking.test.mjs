import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanup } from '../support/cleanup.mjs';
import { cli, ROOT } from '../support/processes.mjs';
import { ANNOTATED, callProto } from '../support/protos.mjs';

test('breaking tells a change of the wire or of coverage from a harmless one', () => {
  const withRest = ANNOTATED.replace(
    'string arguments = 2;',
    'string rest = 2 [(omcp.field).rest = true];',
  ).replace(/refuse: \{.*\} \}/, '}');
  const cwd = cleanup.folder({
    'old.proto': withRest,
    'renamed.proto': withRest.replace('string tool', 'string tool_name').replaceAll('Call ', 'Invocation '),
    'moved.proto': withRest.replace('string rest', 'string arguments = 3; string rest'),
    'renumbered.proto': withRest.replace('tool = 1', 'tool = 7'),
    'narrower.proto': withRest.replace(
      'binding: "grpc"',
      'binding: "grpc" methods: { name: "ping" refuse: "no" }',
    ),
  });
  cli(['build', 'old.proto'], { cwd });
  const against = (name) => cli(['breaking', 'generated/acme/mapping.json', `${name}.proto`], { cwd });
  expect(against('renamed')).toMatchObject({ status: 0, stdout: 'no breaking changes\n' });
  expect(against('moved')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('`arguments` moves from `rest` to this field'),
  });
  expect(against('renumbered').stdout).toContain('wire: acme.Call.tool (1): it was `name`');
  expect(against('narrower').stdout).toContain('coverage: ping: it was embedded, and no longer travels');
});

test('breaking tells a capability that is newly hidden in one era', () => {
  const plan = JSON.parse(readFileSync(join(ROOT, 'generated/grpc-calls/mapping.json'), 'utf8'));
  plan.lifecycle.hide.modernServer.push('tools.listChanged');
  const { stdout } = cli(['breaking', 'grpc-calls', 'new.json'], {
    cwd: cleanup.folder({ 'new.json': JSON.stringify(plan) }),
  });
  expect(stdout).toContain('tools.listChanged hidden from the result of server/discover');
});

test.each([
  ['no longer supplied', `option (omcp.message).supply = { member: "name" json: '"a"' };`, ''],
  ['now required', 'optional string arguments = 1;', 'required string arguments = 1;'],
  ['no longer required', 'required string arguments = 1;', 'optional string arguments = 1;'],
  [
    'shares a `oneof`',
    'optional string arguments = 1; optional string task = 2;',
    'oneof o { string arguments = 1; string task = 2; }',
  ],
])('breaking tells "%s"', (finding, before, after) => {
  const cwd = cleanup.folder({ 'old.proto': callProto(before), 'new.proto': callProto(after) });
  expect(cli(['breaking', 'old.proto', 'new.proto'], { cwd })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(finding),
  });
});

test('breaking tells a field that is newly required beside the embedded one', () => {
  const frame = (id) => callProto('', { id });
  const cwd = cleanup.folder({ 'old.proto': frame('optional'), 'new.proto': frame('required') });
  expect(cli(['breaking', 'old.proto', 'new.proto'], { cwd }).stdout).toContain(
    'wire: Frame.id (1): it is new',
  );
});

test('breaking tells a change of `each` on a unary RPC', () => {
  const plan = JSON.parse(readFileSync(join(ROOT, 'generated/grpc-calls/mapping.json'), 'utf8'));
  const rpc = plan.binding.rpcs.find(({ methods }) => methods.includes('resources/read'));
  rpc.streaming = false;
  const whole = JSON.stringify(plan);
  rpc.each = 'contents';
  const cwd = cleanup.folder({ 'whole.json': whole, 'item.json': JSON.stringify(plan) });
  expect(cli(['breaking', 'whole.json', 'item.json'], { cwd })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('resources/read holds one item: it was none, and is now "contents"'),
  });
  expect(cli(['breaking', 'item.json', 'whole.json'], { cwd }).stdout).toContain('and is now none');
  expect(cli(['breaking', 'item.json', 'item.json'], { cwd }).status).toBe(0);
});
