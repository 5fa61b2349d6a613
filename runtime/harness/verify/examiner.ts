import { TransportError, UsageError } from '../../errors.js';
import { NotApplicable, type Attempt, type Check } from '../check.js';
import { Violation } from '../expect.js';
import { plainestRevision } from '../samples.js';
import { memberAt, type Request } from '../../mcp/message.js';
import { MIRROR_TOOL } from './mirror.js';
import { describeAnswer, hasResult, type Answer, type Faults, type RawClient } from './raw/client.js';
import { connectRaw } from './raw/connect.js';
import { greeting, HARMLESS, harmlessRequests } from './requests.js';
import type { PeerUnderTest } from './target.js';

/** How long a message that should not come is waited for. */
export const QUIET_MS = 100;

/** Runs one step of a check on a working connection. If it fails, the next step gets a new one. */
export type Step = (run: (client: RawClient) => Promise<void>) => Promise<void>;

/** Tells the report of a part of a check that could not run. */
export type LeaveOut = (what: string) => void;

/** What the checks of one server share: a connection, and what has been learnt so far. */
export class Examiner {
  readonly target: PeerUnderTest;
  readonly faults: Faults = new Set();
  /** The newest revision of each era of the mapping. */
  readonly eras: string[];
  /** Those in which the server has opened. */
  readonly spoken: string[] = [];
  /** By method, the last answer to each opening. */
  readonly openingAnswers = new Map<string, Answer>();
  private current: RawClient | undefined;
  private hasConnected = false;
  private control: Promise<Request> | undefined;
  private listsMirror: Promise<boolean> | undefined;

  constructor(target: PeerUnderTest) {
    const { revisions } = target.plan;
    this.target = target;
    this.eras = [...new Set([plainestRevision(revisions), revisions.at(-1)!])];
  }

  /** Throws a `TransportError` if the address or the credential is wrong, which is no finding about the server. */
  async checkAccess(): Promise<void> {
    try {
      this.current = await this.open(this.eras[0]!);
      this.hasConnected = true;
    } catch (error) {
      if (!(error instanceof Violation || error instanceof NotApplicable)) throw error;
    }
  }

  /** A new connection, after the opening of its revision. */
  async open(revision = this.mainRevision()): Promise<RawClient> {
    const client = await connectRaw(this.target, revision, this.faults);
    try {
      await this.greet(client);
      return client;
    } catch (error) {
      client.drop();
      throw client.denial ?? error;
    }
  }

  /** Fails unless the server opens in this revision, and is skipped if the server says that it has another. */
  async checkOpening(revision: string): Promise<void> {
    const isKnown = this.hasConnected && revision === this.eras[0];
    if (!isKnown) await this.inRevision(revision, async () => {});
    this.spoken.push(revision);
  }

  /** Runs on a connection of its own. Only one is open at a time, as a server may have room for no more. */
  async inRevision(revision: string, run: (client: RawClient) => Promise<void>): Promise<void> {
    await this.close();
    const client = await this.open(revision);
    await run(client).finally(() => client.close());
  }

  /** A check that is skipped if the server opened in no revision. */
  check(name: string, run: (step: Step, attempt: Attempt, leaveOut: LeaveOut) => Promise<void>): Check {
    return {
      name,
      run: (attempt, leaveOut) => {
        this.mainRevision();
        return run((each) => attempt(() => this.use(each)), attempt, leaveOut);
      },
    };
  }

  /** As a `Step`, but a failure ends the check. */
  async use<T>(run: (client: RawClient) => Promise<T>): Promise<T> {
    try {
      if (!this.current?.isOpen) {
        await this.close();
        this.current = await this.open();
      }
      return await run(this.current);
    } catch (error) {
      if (error instanceof NotApplicable) throw error;
      await this.close();
      throw error instanceof TransportError ? new Violation('a new connection', error.message) : error;
    }
  }

  /**
   * A harmless request that the server answers with a result. If a changed form of it gets an error, the change is the
   * cause, and not the handler.
   */
  soundRequest(): Promise<Request> {
    return (this.control ??= this.use(async (client) => {
      for (const request of harmlessRequests(client))
        if (hasResult(await client.ask({ name: request.method, request }))) return request;
      throw new NotApplicable('no list request or ping gets a result, so there is nothing to compare with');
    }).catch((error: unknown) => {
      throw error instanceof Violation ? new NotApplicable(`a sound request fails: ${error.message}`) : error;
    }));
  }

  /** Fails unless the connection still serves. */
  async expectServing(client: RawClient, name: string): Promise<void> {
    const answer = await client.ask({ name, request: client.again(await this.soundRequest()) });
    if (!hasResult(answer)) throw new Violation(name, `expected a result, but got ${describeAnswer(answer)}`);
  }

  /** Asks for the list of tools, so that no tool of a stranger's is ever called. */
  isMirror(): Promise<boolean> {
    return (this.listsMirror ??= this.use(async (client) => {
      const request = client.request('tools/list');
      const tools = memberAt((await client.ask({ name: request.method, request })).message.result, 'tools');
      return Array.isArray(tools) && memberAt(tools[0], 'name') === MIRROR_TOOL;
    }).catch(() => false));
  }

  async close(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.close();
  }

  private mainRevision(): string {
    if (this.spoken.length === 0) throw new NotApplicable('the server opened in no revision');
    return this.spoken[0]!;
  }

  private async greet(client: RawClient): Promise<void> {
    const opening = client.tryRequest(...greeting(client.revision));
    // On a wire with no handshake, any answer shows that the server is there.
    if (!opening && !HARMLESS.some((method) => client.carries(method)))
      throw new UsageError(
        `the mapping carries no request that is safe to send to a server: it needs one of ${HARMLESS.join(', ')}`,
      );
    const request = opening ?? harmlessRequests(client)[0]!;
    const answer = await client.ask({ name: request.method, request });
    if (client.denial) throw client.denial;
    if (!opening) return;
    this.openingAnswers.set(request.method, answer);
    if (!hasResult(answer))
      throw new NotApplicable(`the server answers ${request.method} with ${describeAnswer(answer)}`);
    const agreed = memberAt(answer.message.result, 'protocolVersion');
    if (request.method !== 'initialize') return;
    if (typeof agreed === 'string' && this.target.plan.revisions.includes(agreed)) client.revision = agreed;
    await client.notify('notifications/initialized');
  }
}
