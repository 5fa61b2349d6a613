import { STATUS_NAMES } from '../../../generator/ir/statuses.js';
import { NotApplicable } from '../check.js';
import { preview, Violation } from '../expect.js';
import { ErrorCode, errorResponse } from '../../mcp/message.js';
import type { Examiner } from './examiner.js';
import {
  codeOf,
  describeAnswer,
  hasError,
  type Answer,
  type Question,
  type RawClient,
} from './raw/client.js';
import { rpcNamed } from './route.js';

const REFUSAL_CODES: unknown[] = [ErrorCode.invalidRequest, ErrorCode.parse];

/** The statuses with which gRPC libraries, and servers that have no other place for an error, refuse a request. */
const REFUSAL_STATUSES = {
  malformed: ['INVALID_ARGUMENT', 'INTERNAL'],
  'over a limit': ['INVALID_ARGUMENT', 'INTERNAL', 'RESOURCE_EXHAUSTED'],
};

export type Defect = keyof typeof REFUSAL_STATUSES;

/** Whether the answer is this error, or the status that stands for it in an RPC that has no place for errors. */
export function isError(client: RawClient, question: Question, answer: Answer, code: number): boolean {
  if (codeOf(answer) === code) return true;
  if (!answer.status || answer.status.hasExactError) return false;
  const { plan } = client.target;
  const rpc = rpcNamed(plan, (question.frame ?? client.encode(question.request))?.rpc);
  if (plan.binding.kind !== 'grpc-calls' || rpc?.carriesErrors) return false;
  return answer.status.code === plan.binding.errors.toStatus[code];
}

/** Whether the server turned the frame away. Any other error is its handler's, which should never have seen it. */
export function isRefusal(client: RawClient, question: Question, answer: Answer, defect: Defect): boolean {
  const { status } = answer;
  if (status && !status.hasExactError && REFUSAL_STATUSES[defect].includes(STATUS_NAMES[status.code]!))
    return true;
  return REFUSAL_CODES.some((code) => isError(client, question, answer, code as number));
}

/** Sends a bad frame, which must be refused alone. */
export async function expectRefusal(
  examiner: Examiner,
  client: RawClient,
  question: Question,
  defect: Defect,
): Promise<void> {
  const { name, request } = question;
  const isCall = question.frame?.rpc !== undefined;
  if (!isCall && !client.encode(errorResponse(undefined, ErrorCode.parse, 'refused'), 'server', {}))
    throw new NotApplicable('the mapping has no place for an error without an id, which a refusal may need');
  const answer = await client.ask(question);
  const { id } = answer.message;
  if (!hasError(answer)) throw new Violation(name, `it was served, with ${describeAnswer(answer)}`);
  if (!isRefusal(client, question, answer, defect)) {
    const wanted = `the error -32600 or -32700${isCall ? ', or the status INVALID_ARGUMENT' : ''}`;
    throw new Violation(
      name,
      `a refusal is ${wanted}, but this is a handler's failure: ${describeAnswer(answer)}`,
    );
  }
  // A call pairs the two, and a server that found no id may put any there.
  if (!isCall && id !== undefined && id !== request.id)
    throw new Violation(
      name,
      `a refusal has the id ${preview(request.id)} or no id, but has ${preview(id)}`,
      '$.id',
    );
  await examiner.expectServing(client, `a request after ${name}`);
}
