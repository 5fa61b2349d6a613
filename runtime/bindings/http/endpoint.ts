import type { IncomingMessage, ServerResponse } from 'node:http';
import { isObject } from '../../json-value.js';
import type { TransportError } from '../../errors.js';
import { IDLE_MS, MAX_MESSAGE_BYTES } from '../../limits.js';
import { isKnownRevision, isModernMessage, MODERN_REVISION } from '../../mcp/era.js';
import {
  ErrorCode,
  errorResponse,
  isId,
  isRequest,
  isWellFormed,
  memberAt,
  Meta,
  type Message,
  type RequestId,
} from '../../mcp/message.js';
import { rejection } from '../../transport/failures.js';
import { contextFor } from '../../transport/base.js';
import { ServedCall } from '../../transport/calls/served-call.js';
import type { IncomingCall } from '../../transport/calls/types.js';
import type { Connections } from '../../transport/connections.js';
import type { AuthInfo, ListenOptions } from '../../transport/types.js';
import { within } from '../../transport/within.js';
import { readBody } from './body.js';
import { PARAM_PREFIX, SESSION_HEADER, ToolHeaders, VERSION_HEADER } from './headers.js';
import { accepts, Reply, sendMessage } from './reply.js';
import { httpCodec } from './codec.js';
import { HttpIncomingCall } from './incoming-call.js';
import { HttpSession } from './session.js';

const LIST_TOOLS_MS = 5000;
const MOST_CALLERS = 1000;

/** The code that the SDKs give. */
const NO_SUCH_SESSION = -32001;

/** A call to which no client is listening. */
const UNHEARD: IncomingCall = { takes: () => false, write() {}, end() {}, abort() {} };

/** Turns a request away, with a JSON-RPC error as its body. */
export class HttpRefusal extends Error {
  readonly status: number;
  readonly answer: Message;

  constructor(status: number, message: string, code: number = ErrorCode.invalidRequest, id?: unknown) {
    super(message);
    this.status = status;
    this.answer = errorResponse(isId(id) ? id : undefined, code, message);
  }
}

export interface IncomingHttp {
  request: IncomingMessage;
  response: ServerResponse;
  authInfo: AuthInfo | undefined;
}

function checkRevision(header: unknown, own: unknown, id: unknown): void {
  if (header === undefined || header === own || isKnownRevision(header)) return;
  throw new HttpRefusal(400, `the header ${VERSION_HEADER} names an unknown revision`, undefined, id);
}

/** Streamable HTTP, for both eras on one path. */
export class Endpoint {
  private readonly sessions = new Map<unknown, HttpSession>();
  /** By caller, as each may be shown other tools. */
  private readonly tools = new Map<string | undefined, ToolHeaders>();
  private readonly connections: Connections;
  private readonly options: ListenOptions & { idleMs?: number };

  constructor(connections: Connections, options: ListenOptions & { idleMs?: number }) {
    this.connections = connections;
    this.options = options;
  }

  /** Throws an `HttpRefusal`. */
  async handle(incoming: IncomingHttp): Promise<void> {
    const { request, response } = incoming;
    if (request.method === 'POST') return this.post(incoming);
    if (
      request.headers[SESSION_HEADER] === undefined ||
      (request.method !== 'GET' && request.method !== 'DELETE')
    ) {
      response.setHeader('allow', 'POST, GET, DELETE');
      throw new HttpRefusal(405, 'without a session, the only method is POST');
    }
    const session = this.sessionOf(incoming);
    if (request.method === 'DELETE') return session.close().then(() => void response.writeHead(200).end());
    if (!accepts(request, 'text/event-stream'))
      throw new HttpRefusal(406, 'a GET must accept text/event-stream');
    session.listen(new Reply(request, response, Infinity));
  }

  private sessionOf({ request: { headers }, authInfo }: IncomingHttp, id?: unknown): HttpSession {
    if (headers[SESSION_HEADER] === undefined)
      throw new HttpRefusal(
        400,
        `the header ${SESSION_HEADER} is missing: send initialize first`,
        undefined,
        id,
      );
    const session = this.sessions.get(headers[SESSION_HEADER]);
    // Knowing a session's id does not make it one's own.
    if (!session || session.authInfo?.clientId !== authInfo?.clientId)
      throw new HttpRefusal(404, 'there is no such session', NO_SUCH_SESSION, id);
    checkRevision(headers[VERSION_HEADER], session.revision, id);
    return session;
  }

  private async post(incoming: IncomingHttp): Promise<void> {
    const { request, response } = incoming;
    const { headers } = request;
    if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? ''))
      throw new HttpRefusal(415, 'the body must be application/json');
    if (!accepts(request, 'application/json') && !accepts(request, 'text/event-stream')) {
      throw new HttpRefusal(406, 'a POST must accept application/json and text/event-stream');
    }
    const room = this.sessions.get(headers[SESSION_HEADER])?.room;
    if (room) await room;
    const context = contextFor('client', this.options);
    let bytes: Buffer | undefined;
    let body: Message | Message[];
    try {
      bytes = await readBody(
        request,
        headers['content-length'],
        context.maxMessageBytes ?? MAX_MESSAGE_BYTES,
      );
      body = httpCodec.decode(bytes, context);
    } catch (error) {
      if (request.errored) return;
      const id = bytes && httpCodec.identify(bytes, bytes, context).id;
      return sendMessage(
        response,
        bytes ? 400 : 413,
        rejection((error as TransportError).kind === 'malformed' ? undefined : id, error as TransportError),
      );
    }
    const messages = Array.isArray(body) ? body : [body];
    if (messages.length === 0 || !messages.every(isWellFormed))
      throw new HttpRefusal(400, 'the body is not a JSON-RPC message', undefined, memberAt(body, 'id'));
    const isModern =
      messages.some((message) => isModernMessage(message)) || headers[VERSION_HEADER] === MODERN_REVISION;
    if (!isModern) return this.postToSession(incoming, messages, Array.isArray(body));
    if (Array.isArray(body) || body.method === undefined)
      throw new HttpRefusal(400, `from ${MODERN_REVISION}, a POST holds one request or notification`);
    return this.postAlone(incoming, body);
  }

  private postToSession(incoming: IncomingHttp, messages: Message[], isBatch: boolean): void {
    const { request, response, authInfo } = incoming;
    const [first] = messages;
    const opens =
      !isBatch &&
      first!.method === 'initialize' &&
      isRequest(first!) &&
      request.headers[SESSION_HEADER] === undefined;
    if (opens)
      checkRevision(request.headers[VERSION_HEADER], memberAt(first!.params, 'protocolVersion'), first!.id);
    const session = opens
      ? new HttpSession(this.options, authInfo, this.options.idleMs ?? IDLE_MS)
      : this.sessionOf(incoming, first!.id);
    if (opens) response.setHeader(SESSION_HEADER, session.id);
    const requests = messages.filter(isRequest).length;
    session.post(messages, requests > 0 ? new Reply(request, response, requests, isBatch) : undefined);
    if (requests === 0) response.writeHead(202).end();
    if (!opens) return;
    this.sessions.set(session.id, session);
    void session.ended.then(() => this.sessions.delete(session.id));
    // A client that leaves before the answer never learns the session's id.
    response.once('close', () => response.writableEnded || void session.close());
    this.connections.add(session);
  }

  private async postAlone({ request, response, authInfo }: IncomingHttp, message: Message): Promise<void> {
    const { headers } = request;
    if (!isRequest(message)) {
      response.writeHead(202).end();
      const served = this.served(UNHEARD, message, authInfo);
      served.endAfter(queueMicrotask);
      return this.connections.add(served);
    }
    const id: RequestId = message.id;
    if (!isModernMessage(message) || !isObject(memberAt(message.params, '_meta', Meta.clientCapabilities))) {
      throw new HttpRefusal(
        400,
        `_meta must have ${Meta.protocolVersion} and ${Meta.clientCapabilities}`,
        ErrorCode.invalidParams,
        id,
      );
    }
    const tools = this.toolsOf(authInfo);
    let mismatch = tools.mismatch(message, headers);
    // What is known of a tool may be out of date.
    const isInDoubt = tools.knows(message)
      ? mismatch?.includes(PARAM_PREFIX)
      : Object.keys(headers).some((name) => name.startsWith(PARAM_PREFIX));
    if (message.method === 'tools/call' && isInDoubt) {
      await tools.refresh(message, (list) => this.ask(list, authInfo));
      mismatch = tools.mismatch(message, headers);
    }
    if (mismatch) throw new HttpRefusal(400, mismatch, ErrorCode.headerMismatch, id);
    if (response.destroyed) return;
    const reply = new Reply(request, response, 1);
    const served = this.served(new HttpIncomingCall(message, reply, tools, this.options), message, authInfo);
    reply.ongone = () => served.cancel('the client closed the stream');
    this.connections.add(served);
  }

  private served(
    incoming: IncomingCall,
    message: Message,
    authInfo: AuthInfo | undefined,
    codec = httpCodec,
  ): ServedCall {
    return new ServedCall(incoming, message, codec, contextFor('server', this.options), authInfo);
  }

  private toolsOf(caller: AuthInfo | undefined): ToolHeaders {
    let tools = this.tools.get(caller?.clientId);
    if (tools) return tools;
    if (this.tools.size === MOST_CALLERS) this.tools.delete(this.tools.keys().next().value);
    this.tools.set(caller?.clientId, (tools = new ToolHeaders()));
    return tools;
  }

  /** A request of our own to the server. */
  private async ask(request: Message, authInfo: AuthInfo | undefined): Promise<Message | undefined> {
    let answer: Message | undefined;
    const incoming: IncomingCall = { ...UNHEARD, end: (_, message) => (answer = message) };
    // The answer never goes on the wire, so it is not encoded, and no limit of size keeps us from reading it.
    const served = this.served(incoming, request, authInfo, { ...httpCodec, toFrame: () => undefined });
    this.connections.add(served);
    await within(LIST_TOOLS_MS, served.ended);
    await served.close();
    return answer;
  }
}
