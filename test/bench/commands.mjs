import { once } from 'node:events';
import { appendFileSync, closeSync, cpSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { Cleanup, cli, CLI, fixture, memoryOf, ROOT, run } from '../support/processes.mjs';
import { median, printTable, times } from './measure.mjs';

const bin = (name) => join(ROOT, 'node_modules/.bin', name);

function milliseconds([command, ...args], cwd, input) {
  rmSync(join(cwd, 'generated'), { recursive: true, force: true });
  const start = performance.now();
  const { status, stderr } = run(command, args, { cwd, input });
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return performance.now() - start;
}

/** The median time of each command, as they take turns. */
function inTurns(commands, cwd, count = 5) {
  const rounds = Array.from({ length: count }, () => commands.map((command) => milliseconds(command, cwd)));
  return commands.map((_, index) => median(rounds.map((round) => round[index])));
}

const ours = (...args) => [process.execPath, CLI, ...args];
const row = (name, own, other) => [name, Math.round(own), Math.round(other), times(own / other)];

async function rebuildTime(cleanup, cwd) {
  const child = cleanup.start(process.execPath, [CLI, 'build', '--watch'], { cwd });
  await child.said(/watching/);
  const rounds = [];
  for (let round = 0; round < 7; round++) {
    child.output = '';
    const start = performance.now();
    appendFileSync(join(cwd, 'mappings/grpc/omcp/v1/tools.proto'), `// Edit ${round}\n`);
    await child.said(/watching/);
    rounds.push(performance.now() - start);
  }
  return median(rounds);
}

function manyMessages(count) {
  const each = (line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
  return {
    'many.proto': `syntax = "proto3"; import "omcp/mapping.proto";
      message Frame { oneof body { string embedded = 1 [(omcp.field).json = "."];
        ${each((n) => `M${n} m${n} = ${n + 2} [(omcp.field).notification = "many/m${n}"];`)} } }
      ${each((n) => `message M${n} { optional string name = 1; optional bool flag = 2; }`)}`,
    'mappings/many.yaml': `name: many\nmcp: [2025-11-25]\nencoding: { protobuf: ../many.proto }\nenvelope: Frame\nbinding: socket\nextensions:\n  methods:\n${each((n) => `    many/m${n}: { from: [client] }`)}\n`,
  };
}

/** The session of the fixtures again and again, with one large call in each round. */
function writeRecording(path, mebibytes) {
  const call = {
    jsonrpc: '2.0',
    id: 'big',
    method: 'tools/call',
    params: { name: 'echo', arguments: { text: 'é.'.repeat(20_000) } },
  };
  const round = Buffer.from(
    `${readFileSync(fixture('session.jsonl'), 'utf8')}${JSON.stringify({ from: 'client', message: call })}\n`,
  );
  const file = openSync(path, 'w');
  for (let size = 0; size < mebibytes * 2 ** 20;) size += writeSync(file, round);
  closeSync(file);
}

async function streamed(cleanup, args, input, output) {
  const stdio = [input ? openSync(input) : 'ignore', output ? openSync(output, 'w') : 'ignore', 'pipe'];
  const start = performance.now();
  const child = cleanup.start(process.execPath, [CLI, ...args], { stdio });
  let peak = 0;
  const watcher = setInterval(() => {
    // Between its exit and the event, a process has no memory to read.
    try {
      peak = memoryOf(child.pid, 'VmHWM');
    } catch {
      clearInterval(watcher);
    }
  }, 100);
  const [status] = await once(child, 'exit');
  clearInterval(watcher);
  if (status !== 0) throw new Error(`${args[0]} failed: ${child.output}`);
  return [args[0], ((performance.now() - start) / 1000).toFixed(1), Math.round(peak)];
}

/** A service with many messages that a tool's arguments reach, for `init` to work through. */
function manyFields(count) {
  const each = (line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
  return `syntax = "proto3"; service Mcp { rpc CallTool(Call) returns (Outcome); } message Outcome { bool is_error = 1; }
    message Call { string name = 1; Input arguments = 2; } message Input { ${each((n) => `M${n} m${n} = ${n + 1};`)} }
    ${each((n) => `message M${n} { string label = 1; int32 size = 2; }`)}`;
}

function benchGrowth(cleanup) {
  const session = readFileSync(fixture('session.jsonl'), 'utf8');
  const [usual, tenfold] = [200, 2000].map((count) => {
    const input = session.repeat(10 * count);
    const cwd = cleanup.folder({
      ...manyMessages(count),
      'wide.proto': manyFields(count),
      'session.jsonl': input,
    });
    const { stdout: frames } = cli(['encode', 'grpc'], { input });
    const mapping = 'mappings/many.yaml';
    return Object.entries({
      build: () => ours('build'),
      'init --from': (round) => ours('init', `new${round}`, '--from', 'wide.proto'),
      verify: () => ours('verify', mapping),
      breaking: () => ours('breaking', mapping, mapping),
      encode: () => ours('encode', 'grpc'),
      decode: () => ours('decode', 'grpc'),
      'verify RECORDING': () => ours('verify', 'grpc', 'session.jsonl'),
    }).map(([name, command]) => {
      const stdin = { encode: input, decode: frames }[name];
      return [name, median([0, 1, 2].map((round) => milliseconds(command(round), cwd, stdin)))];
    });
  });
  printTable(
    'Commands on 200 and 2,000 protobuf messages, or on 20,000 and 200,000 recorded ones',
    ['Command', 'Larger, ms', 'Smaller, ms', 'Ratio'],
    usual.map(([name, ms], index) => row(name, tenfold[index][1], ms)),
  );
}

export async function benchCommands() {
  const cleanup = new Cleanup();
  try {
    const cwd = cleanup.folder({
      'buf.yaml': 'version: v2\nmodules: [{ path: mappings/grpc }, { path: spec }]\n',
      'buf.gen.yaml': `version: v2\nplugins: [{ local: ${JSON.stringify(bin('protoc-gen-ts_proto'))}, out: generated }]\n`,
    });
    for (const folder of ['mappings/grpc', 'spec/omcp'])
      cpSync(join(ROOT, folder), join(cwd, folder), { recursive: true });
    const [cold, buf] = inTurns(
      [ours('build'), [bin('buf'), 'generate', '--path', 'mappings/grpc/omcp']],
      cwd,
    );
    const help = inTurns([ours('--help'), [process.execPath, '-e', '']], cwd, 11);
    printTable(
      'Commands: lower is better',
      ['Command, against what', 'ms', 'Other, ms', 'Ratio'],
      [
        row('Cold build of grpc, buf generate with ts-proto', cold, buf),
        row('Watch rebuild, cold build', await rebuildTime(cleanup, cwd), cold),
        row('--help, bare node', ...help),
      ],
    );
    benchGrowth(cleanup);
    const [recording, frames] = ['recording.jsonl', 'frames.jsonl'].map((name) => join(cwd, name));
    writeRecording(recording, 1024);
    printTable(
      'A recording of 1 GiB through grpc',
      ['Command', 'Seconds', 'Peak memory, MiB'],
      [
        await streamed(cleanup, ['encode', 'grpc'], recording, frames),
        await streamed(cleanup, ['decode', 'grpc'], frames),
        await streamed(cleanup, ['verify', 'grpc', recording]),
      ],
    );
  } finally {
    await cleanup.run();
  }
}
