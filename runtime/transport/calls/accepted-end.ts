import type { TransportError } from '../../errors.js';
import { BaseTransport } from '../base.js';
import type { Accepted } from '../connections.js';
import type { AuthInfo } from '../types.js';

/** A server's end on a wire of calls, where no channel says when it is over. */
export abstract class AcceptedEnd extends BaseTransport implements Accepted {
  readonly authInfo: AuthInfo | undefined;
  readonly ended: Promise<void>;
  onshutdown?: () => Promise<void>;
  protected isOver = false;
  private markEnded!: () => void;

  constructor(authInfo: AuthInfo | undefined) {
    super();
    this.authInfo = authInfo;
    this.extra = authInfo && { authInfo };
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
  }

  abstract settle(ms: number): Promise<void>;
  abstract abort(error: TransportError): void;

  protected end(): void {
    this.isOver = true;
    this.finish();
    this.markEnded();
  }
}
