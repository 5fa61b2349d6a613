import { certify, formatReport, runCheck, runChecks, transportChecks } from 'omcp-mapgen/harness';
import { httpClientTransport, listenHttp } from 'omcp-mapgen/proxy';
import { clientTransport, listen } from 'omcp-mapgen/transports/socket';
import { expect, test } from 'vitest';
import { blocksOf } from '../support/docs.mjs';
import { FAULTS } from '../support/faults.mjs';
import { HEADERS, pipeSubject, SOUND } from '../support/sound-transports.mjs';

const BRIEF = { revisions: ['2025-11-25'], idleMs: 500 };

function broken(faultySide, spoil, framing) {
  return {
    ...pipeSubject((end, side) => side === faultySide && spoil(end), framing),
    ...BRIEF,
    timeoutMs: 1000,
  };
}

const runOne = (subject, part) => runCheck(transportChecks(subject).find(({ name }) => name.includes(part)));

const faults = Object.entries(FAULTS).flatMap(([check, list]) => list.map((fault) => [...fault, check]));

const subjectThat = (what) => {
  const [side, , spoil] = faults.find((fault) => fault[1] === what);
  return broken(side, spoil);
};

// These two spend a third of their time waiting, so they run side by side.
test.concurrent('the transport that the faults are put into is sound', async () => {
  const report = await certify({ ...SOUND['lines over pipes'], ...BRIEF, enduranceMs: 200 });
  expect(report.passed, formatReport(report)).toBe(true);
  const skipped = report.outcomes.filter(({ status }) => status === 'skipped').map(({ name }) => name);
  expect(skipped).toEqual(
    ['client', 'server'].map((from) => `an oversized message fails alone, from the ${from}`),
  );
});

test.concurrent("the proxy's Streamable HTTP passes", async () => {
  async function connect({ accept, tap, maxMessageBytes }) {
    const listener = await listenHttp('http://127.0.0.1:0', accept, { maxMessageBytes, drainMs: 10 });
    return {
      client: httpClientTransport(await tap.url(listener.url), { maxMessageBytes }),
      close: () => listener.close(),
    };
  }
  const revisions = ['2025-03-26', '2025-11-25'];
  const report = await certify({ connect, takesLimit: true, revisions, idleMs: 200, enduranceMs: 200 });
  expect(report.passed, formatReport(report)).toBe(true);
});

test('it fails a transport that hides a bad frame, whatever the framing', async () => {
  const silent = broken('server', (end) => (end.report = () => {}), HEADERS);
  const check = 'loses no other in silence, from the client';
  expect((await runOne({ ...pipeSubject(undefined, HEADERS), ...BRIEF }, check)).status).toBe('passed');
  expect((await runOne(silent, check)).failures).toMatchObject([
    { detail: expect.stringContaining('onerror was not called') },
  ]);
});

test.concurrent.each(faults)('it fails a %s that %s', async (side, _, spoil, check) => {
  expect((await runOne(broken(side, spoil), check)).status).toBe('failed');
});

test('a transport may turn a very large answer away by rejecting its send', async () => {
  const limited = broken('server', (end) => {
    const write = end.write.bind(end);
    end.write = (bytes) => (bytes.length > 2 ** 24 ? Promise.reject(new Error('too large')) : write(bytes));
  });
  const check = 'or fails clearly, from the server';
  expect((await runOne(limited, check)).status).toBe('passed');
  expect((await runOne({ ...limited, takesLimit: true }, check)).status).toBe('failed');
});

test('it fails connections that share a buffer', async () => {
  const shared = { buffer: Buffer.alloc(0), length: 0 };
  const share = (end) => {
    for (const name of Object.keys(shared))
      Object.defineProperty(end, name, {
        get: () => shared[name],
        set(value) {
          shared[name] = value;
        },
      });
  };
  expect((await runOne(broken('server', share), 'two connections')).status).toBe('failed');
});

test('it fails a transport that ends at an oversized message', async () => {
  async function connect({ accept, tap, maxMessageBytes }) {
    const pipes = tap.pipes();
    await listen(pipes.server, accept, { maxMessageBytes });
    const client = clientTransport(pipes.client, { maxMessageBytes });
    const send = client.send.bind(client);
    client.send = (message) =>
      JSON.stringify(message).length > maxMessageBytes ? client.close() : send(message);
    return { client };
  }
  const { failures } = await runOne(
    { connect, takesLimit: true },
    'oversized message fails alone, from the client',
  );
  expect(failures[0].detail).toContain('it ended the connection');
});

test.each([
  ['throws it on', (end) => (end.receive = (text) => end.deliver(JSON.parse(text)))],
  [
    'throws it at the process',
    (end) => (end.receive = (text) => setImmediate(() => end.deliver(JSON.parse(text)))),
  ],
  ['rejects with it', (end) => (end.receive = async (text) => end.deliver(JSON.parse(text)))],
])('an exception from onmessage is left untested if the transport %s', async (_, spoil) => {
  const outcome = await runOne(
    { ...broken('server', spoil), timeoutMs: 5000 },
    'throws loses no other message, from the client',
  );
  expect(outcome).toMatchObject({ status: 'skipped', note: expect.stringContaining('lets the exception') });
});

test('a failure names the message and the path', async () => {
  const { failures } = await runOne(subjectThat('drops _meta'), 'every method');
  expect(failures[0]).toMatchObject({
    subject: expect.stringMatching(/^initialize request/),
    path: '$.params._meta',
  });
});

test('a failure is shrunk, and gives its seed', async () => {
  const subject = { ...subjectThat('strips a byte order mark'), seed: 7, timeoutMs: 5000 };
  const report = formatReport({ outcomes: [await runOne(subject, 'free-form JSON')] });
  expect(report).toContain(blocksOf('docs/harness.md', 'text')[0]);
});

test('a skipped check is no pass', async () => {
  const needsTap = transportChecks(SOUND['clones in memory']).filter(({ name }) =>
    name.includes('partial writes'),
  );
  const report = await runChecks(needsTap);
  expect(report).toMatchObject({ passed: false, complete: false });
  expect(report.untested.map(({ reason }) => reason)).toEqual(Array(2).fill('`connect` did not use the tap'));
  expect(formatReport(report)).toContain('Nothing was tested');
});

test('a run gives up on a transport that loses everything', async () => {
  const { passed, outcomes } = await certify({
    ...broken('client', (end) => (end.send = async () => {})),
    timeoutMs: 50,
  });
  expect(passed).toBe(false);
  expect(outcomes.filter(({ status }) => status !== 'skipped')).toHaveLength(6);
});
