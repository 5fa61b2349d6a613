import { NAME_KEY, REVISION_KEY } from '../../../../generator/ir/constants.js';
import { knowsMissingResources, STATUS_NAMES, WIRE_FAILURES } from '../../../../generator/ir/statuses.js';
import type { ReceivedFrame } from '../../../codec/codec.js';
import { decodeHeaderValue, encodeHeaderValue } from '../../../codec/header-value.js';
import { claimedRevision, LAST_LEGACY_REVISION, MODERN_REVISION, withModernMeta } from '../../../mcp/era.js';
import { NotApplicable, type Check } from '../../check.js';
import { Violation } from '../../expect.js';
import { ErrorCode, type Request } from '../../../mcp/message.js';
import type { Examiner, LeaveOut, Step } from '../examiner.js';
import { textOf, withText } from '../forge.js';
import type { CallClient } from '../raw/call-client.js';
import { codeOf, describeAnswer, hasResult, type Question, type RawClient } from '../raw/client.js';
import { expectRefusal, isError } from '../refusal.js';
import { HARMLESS, harmlessRequests, NOTHING, requestsForNothing, UNKNOWN_METHOD } from '../requests.js';

// The rules that only a wire with a call per request has.

const INITIALIZED = 'notifications/initialized';

export async function endsNotificationCall(client: RawClient): Promise<void> {
  const outcome = await (client as CallClient).callWithNotification(INITIALIZED);
  if (!outcome) throw new NotApplicable(`the mapping does not carry ${INITIALIZED}`);
  if (outcome.status !== 'OK' && outcome.status !== 'UNIMPLEMENTED')
    throw new Violation(INITIALIZED, `its call must end with OK, but ended with ${outcome.status}`);
  if (outcome.wasAnswered) throw new Violation(INITIALIZED, 'a response came');
}

async function keepsToItsRpc(examiner: Examiner, step: Step): Promise<void> {
  const sound = await examiner.soundRequest();
  const { methods } = examiner.target.plan;
  const rpcOf = (method: string): string | undefined => methods.find(({ name }) => name === method)?.rpc;
  const other = HARMLESS.find((method) => rpcOf(method) && rpcOf(method) !== rpcOf(sound.method));
  const contents: Record<string, (request: Request) => unknown> = {
    'a batch': (request) => [request],
    ...(other && { [other]: (request: Request) => ({ ...request, method: other }) }),
  };
  for (const [what, content] of Object.entries(contents)) {
    await step(async (client) => {
      const request = client.again(sound);
      const frame = withText(client, request, textOf(content(request)));
      if (!frame) throw new NotApplicable('the mapping has no embedded form in which to send another method');
      // Metadata that disagreed with the body would be a second fault, with another error.
      const name = `${what}, embedded in a call of ${frame.rpc}`;
      await expectRefusal(
        examiner,
        client,
        { name, request, frame: { ...frame, metadata: undefined } },
        'malformed',
      );
    });
  }
}

function withMetadata(client: RawClient, name: string, request: Request, changes: object): Question {
  const frame = client.encode(request) as ReceivedFrame;
  return { name, request, frame: { ...frame, metadata: { ...frame.metadata, ...changes } } };
}

async function expectMismatch(client: RawClient, question: Question): Promise<void> {
  const answer = await client.ask(question);
  if (!isError(client, question, answer, ErrorCode.headerMismatch))
    throw new Violation(question.name, `expected the error -32020, but got ${describeAnswer(answer)}`);
}

/** False if the request has no `mcp-name`, or the server lacks its method. */
async function checksName(client: RawClient, request: Request): Promise<boolean> {
  const frame = client.encode(request);
  const { [NAME_KEY]: value, ...others } = frame?.metadata ?? {};
  if (!frame || value === undefined) return false;
  const unnamed = await client.ask({ name: request.method, request, frame: { ...frame, metadata: others } });
  if (codeOf(unnamed) === ErrorCode.methodNotFound) return false;
  const name = `the ${NAME_KEY} ${value}, which agrees with the body of ${request.method}`;
  const named = await client.ask({ name, request: client.again(request) });
  if (codeOf(named) !== codeOf(unnamed))
    throw new Violation(
      name,
      `without it the call gets ${describeAnswer(unnamed)}, but with it ${describeAnswer(named)}`,
    );
  const another = encodeHeaderValue(`another-${decodeHeaderValue(value)}`);
  const wrong = `the ${NAME_KEY} ${another}, which disagrees with the body of ${request.method}`;
  await expectMismatch(client, withMetadata(client, wrong, client.again(request), { [NAME_KEY]: another }));
  return true;
}

async function checksMetadata(examiner: Examiner, step: Step, leaveOut: LeaveOut): Promise<void> {
  const sound = await examiner.soundRequest();
  await step(async (client) => {
    const request = client.again(sound);
    const name = 'a call with no metadata';
    const answer = await client.ask({
      name,
      request,
      frame: { ...client.encode(request)!, metadata: undefined },
    });
    if (!hasResult(answer)) throw new Violation(name, `expected a result, but got ${describeAnswer(answer)}`);
  });
  await step((client) =>
    expectMismatch(
      client,
      withMetadata(client, 'an mcp-method that disagrees with the body', client.again(sound), {
        'mcp-method': UNKNOWN_METHOD,
      }),
    ),
  );
  await step(async (client) => {
    let tried = 0;
    // The second name is not ASCII, and so travels as base64.
    for (const request of [NOTHING, `${NOTHING}-ü`].flatMap((name) => requestsForNothing(client, name))) {
      if (await checksName(client, request)) tried++;
    }
    if (tried === 0)
      leaveOut('mcp-name, as the server has neither resources/read nor prompts/get with that key');
  });
  await step(async (client) => {
    const request = withModernMeta(client.again(sound), { name: 'verify', version: '1' }) as Request;
    const frame = examiner.spoken.includes(MODERN_REVISION) && client.encode(request);
    if (!frame || !claimedRevision(client.reading(frame, request) ?? {}))
      return leaveOut(`${REVISION_KEY} against the body, as no request here names its revision`);
    const name = `an ${REVISION_KEY} that disagrees with the body`;
    await expectMismatch(
      client,
      withMetadata(client, name, request, { [REVISION_KEY]: LAST_LEGACY_REVISION }),
    );
  });
  await step(async (client) => {
    if (claimedRevision(sound))
      return leaveOut(`an unknown ${REVISION_KEY}, as each request here names its revision`);
    const question = withMetadata(client, `an unknown ${REVISION_KEY}`, client.again(sound), {
      [REVISION_KEY]: '2999-01-01',
    });
    const answer = await client.ask(question);
    // The other form that the document allows. Our caller repeats a call only for a revision of the 2025 era.
    const isOffer = STATUS_NAMES[answer.status?.code ?? 0] === 'UNIMPLEMENTED';
    if (!isOffer && !isError(client, question, answer, ErrorCode.unsupportedVersion))
      throw new Violation(question.name, `expected the error -32022, but got ${describeAnswer(answer)}`);
  });
}

async function choosesStatus(client: RawClient, request: Request): Promise<boolean> {
  const name = `the error for ${request.method}`;
  const answer = await client.ask({ name, request });
  const { status, message } = answer;
  const { binding } = client.target.plan;
  if (!status || binding.kind !== 'grpc-calls') return message.error !== undefined;
  if (status.hasExactError) {
    const wanted = client.encode(message, 'server', request)?.status?.code ?? status.code;
    if (wanted !== status.code)
      throw new Violation(
        name,
        `the code ${String(codeOf(answer))} is ${STATUS_NAMES[wanted]}, but came with ${status.description}`,
      );
  } else if (STATUS_NAMES[status.code]! in WIRE_FAILURES && !(status.code in binding.errors.fromStatus)) {
    throw new Violation(name, `${status.description} tells a client that the wire failed, and is no answer`);
  } else if (
    request.method === 'resources/read' &&
    knowsMissingResources(binding.errors) &&
    codeOf(answer) === ErrorCode.internal
  ) {
    throw new Violation(
      name,
      `a missing resource is NOT_FOUND, and a client takes ${status.description} for -32603`,
    );
  }
  return true;
}

async function mapsStatuses(examiner: Examiner): Promise<void> {
  await examiner.use(async (client) => {
    const requests = [
      ...harmlessRequests(client),
      ...requestsForNothing(client),
      client.tryRequest(UNKNOWN_METHOD) ?? [],
    ].flat();
    let errors = 0;
    for (const request of requests) if (await choosesStatus(client, request)) errors++;
    if (errors === 0) throw new NotApplicable('no harmless request gets an error');
  });
}

export function callChecks(examiner: Examiner): Check[] {
  if (examiner.target.plan.binding.kind !== 'grpc-calls') return [];
  return [
    examiner.check('Connecting: a call holds one request, of a method of its RPC', (step) =>
      keepsToItsRpc(examiner, step),
    ),
    examiner.check('Metadata: it may be left out, and must agree with the body', (step, _, leaveOut) =>
      checksMetadata(examiner, step, leaveOut),
    ),
    examiner.check("Errors as status: an error's status is the one in the table", () =>
      mapsStatuses(examiner),
    ),
  ];
}
