import {
  LISTEN,
  memberAt,
  PROGRESS,
  PROGRESS_TOKEN,
  SPONTANEOUS,
  subscriptionPath,
  type Message,
  type Request,
} from '../../mcp/message.js';

/** Of a client's calls in flight, how many of the newest can be found by a notification that names none. */
const MOST_RECENT = 64;

interface OpenCall {
  id: unknown;
  method: string;
  token: unknown;
}

/** The calls that a client has open on a stateless wire. A recording does not say on which a notification went. */
export class OpenCalls {
  private readonly byId = new Map<unknown, OpenCall>();
  private readonly byToken = new Map<unknown, OpenCall>();
  private recent: OpenCall[] = [];
  private subscription: OpenCall | undefined;

  get size(): number {
    return this.byId.size;
  }

  open(request: Request): void {
    this.close(request.id);
    const call = { id: request.id, method: request.method, token: memberAt(request, ...PROGRESS_TOKEN) };
    this.byId.set(call.id, call);
    if (call.token !== undefined) this.byToken.set(call.token, call);
    if (call.method === LISTEN) this.subscription = call;
    else if (this.recent.push(call) > MOST_RECENT) this.recent.shift();
  }

  /** False if no such call is open. */
  close(id: unknown): boolean {
    const call = this.byId.get(id);
    if (!call) return false;
    if (this.byToken.get(call.token) === call) this.byToken.delete(call.token);
    if (this.subscription === call) this.subscription = undefined;
    this.recent = this.recent.filter((each) => each !== call);
    return this.byId.delete(id);
  }

  closeOldest(count: number): void {
    for (const id of [...this.byId.keys()].slice(0, count)) this.close(id);
  }

  /** The method of the call that a server's notification is about, if one is open. */
  about(notification: Message): string | undefined {
    const { method, params } = notification;
    const quoted = memberAt(notification, ...subscriptionPath(notification));
    if (quoted !== undefined) return this.byId.get(quoted)?.method;
    if (method === PROGRESS) return this.byToken.get(memberAt(params, 'progressToken'))?.method;
    const [latest, { subscription }] = [this.recent.at(-1), this];
    return (SPONTANEOUS.test(String(method)) ? (subscription ?? latest) : (latest ?? subscription))?.method;
  }
}
