import type { RequestId } from '../../mcp/message.js';
import { InFlight } from '../in-flight.js';

export interface OpenRequest {
  id: RequestId;
  method: string;
  /** Kept only where the result takes something from them. */
  params?: unknown;
  /** Its progress token as this process has it, and as the wire has it. */
  token?: unknown;
  wireToken?: unknown;
}

/** A task goes on reporting progress after its request has been answered. The tokens of this many are kept. */
const MOST_TASKS = 1024;

/** A cancelled request may go on reporting progress. It is taken to have stopped once the wire has been quiet for this long. */
const STRAGGLER_MS = 60_000;

/** The requests that one side has in flight, by id and by progress token. */
export class OpenRequests {
  private readonly byId = new InFlight<OpenRequest>();
  private readonly byToken = new Map<unknown, OpenRequest>();
  private readonly byWireToken = new Map<unknown, OpenRequest>();
  private readonly toolCalls = new Set<OpenRequest>();
  private readonly tasks = new Set<OpenRequest>();
  private stragglesUntil = 0;

  add(request: OpenRequest): void {
    this.close(request.id);
    this.byId.set(request.id, request);
    if (request.token !== undefined) this.byToken.set(request.token, request);
    if (request.wireToken !== undefined) this.byWireToken.set(request.wireToken, request);
    if (request.method === 'tools/call') this.toolCalls.add(request);
  }

  withId(id: unknown): OpenRequest | undefined {
    return this.byId.get(id);
  }

  withToken(token: unknown): OpenRequest | undefined {
    return this.byToken.get(token);
  }

  withWireToken(token: unknown): OpenRequest | undefined {
    return this.byWireToken.get(token);
  }

  /** The one request that a notification which names none can be about: the only tool call, or else the only request. */
  sole(): OpenRequest | undefined {
    if (Date.now() < this.stragglesUntil) return void (this.stragglesUntil = Date.now() + STRAGGLER_MS);
    const candidates = this.toolCalls.size > 0 ? this.toolCalls : this.byId;
    return candidates.size === 1 ? candidates.values().next().value : undefined;
  }

  /** Closes a request whose receiver may still be at work on it. */
  abandon(id: unknown): void {
    if (this.byId.has(id)) this.stragglesUntil = Date.now() + STRAGGLER_MS;
    this.close(id);
  }

  close(id: unknown, becomesTask = false): void {
    const request = this.byId.take(id);
    if (!request) return;
    this.toolCalls.delete(request);
    if (!becomesTask) return this.forgetTokens(request);
    this.tasks.add(request);
    if (this.tasks.size > MOST_TASKS) this.forgetTokens(this.tasks.values().next().value!);
  }

  private forgetTokens(request: OpenRequest): void {
    this.tasks.delete(request);
    if (this.byToken.get(request.token) === request) this.byToken.delete(request.token);
    if (this.byWireToken.get(request.wireToken) === request) this.byWireToken.delete(request.wireToken);
  }
}
