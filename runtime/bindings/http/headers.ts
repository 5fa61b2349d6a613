import { decodeHeaderValue, encodeHeaderValue, mirroredText } from '../../codec/header-value.js';
import { isObject } from '../../json-value.js';
import { claimedRevision } from '../../mcp/era.js';
import { memberAt, type Message, type Request } from '../../mcp/message.js';

// The headers in which a request of the 2026 era mirrors its body.

export const SESSION_HEADER = 'mcp-session-id';
export const VERSION_HEADER = 'mcp-protocol-version';
export const PARAM_PREFIX = 'mcp-param-';

const NAME_MEMBERS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

/** The extension for tasks asks for the header too. It is sent, and checked if it is there. */
const TASK_METHODS = new Set(['tasks/get', 'tasks/update', 'tasks/cancel']);

const TOKEN = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;
const MOST_TOOLS = 10_000;
const MOST_PAGES = 50;

type Mirrored = [header: string, path: string[]];

function mirroredParams(schema: unknown, path: string[] = []): Mirrored[] {
  const properties = memberAt(schema, 'properties');
  return Object.entries(isObject(properties) ? properties : {}).flatMap(([name, property]) => {
    const header = memberAt(property, 'x-mcp-header');
    const own: Mirrored[] =
      typeof header === 'string' && TOKEN.test(header)
        ? [[PARAM_PREFIX + header.toLowerCase(), [...path, name]]]
        : [];
    return [...own, ...mirroredParams(property, [...path, name])];
  });
}

/** Which arguments each tool wants in headers, as the lists of tools that pass by have said. */
export class ToolHeaders {
  private readonly tools = new Map<unknown, Mirrored[]>();

  learn(result: unknown): void {
    const tools = memberAt(result, 'tools');
    if (this.tools.size > MOST_TOOLS) this.tools.clear();
    for (const tool of Array.isArray(tools) ? tools : [])
      this.tools.set(memberAt(tool, 'name'), mirroredParams(memberAt(tool, 'inputSchema')));
  }

  knows({ params }: Message): boolean {
    return this.tools.has(memberAt(params, 'name'));
  }

  /** Lists the tools through `ask`, in the name of whoever sent `call`. */
  async refresh(call: Message, ask: (request: Request) => Promise<Message | undefined>): Promise<void> {
    const _meta = { ...(memberAt(call.params, '_meta') as object), progressToken: undefined };
    let cursor: unknown;
    for (let page = 0; page === 0 || (cursor !== undefined && page < MOST_PAGES); page++) {
      const answer = await ask({
        jsonrpc: '2.0',
        id: 'omcp-mapgen:tools',
        method: 'tools/list',
        params: { cursor, _meta },
      });
      this.learn(answer?.result);
      cursor = memberAt(answer?.result, 'nextCursor');
    }
  }

  /** Each header that mirrors the request, with its text, or undefined where it has to be left out. */
  expected(request: Message): [header: string, text: string | undefined][] {
    const { method, params } = request;
    const member = TASK_METHODS.has(method as string) ? 'taskId' : NAME_MEMBERS.get(method as string);
    const mirrored = method === 'tools/call' ? (this.tools.get(memberAt(params, 'name')) ?? []) : [];
    return [
      [VERSION_HEADER, claimedRevision(request)],
      ['mcp-method', mirroredText(method)],
      ...(member
        ? [['mcp-name', mirroredText(memberAt(params, member))] as [string, string | undefined]]
        : []),
      ...mirrored.map(([header, path]): [string, string | undefined] => [
        header,
        mirroredText(memberAt(params, 'arguments', ...path)),
      ]),
    ];
  }

  headersFor(request: Message): Record<string, string> {
    return Object.fromEntries(
      this.expected(request).flatMap(([header, text]) =>
        text === undefined ? [] : [[header, encodeHeaderValue(text)]],
      ),
    );
  }

  /** What is wrong with the headers of a request, if anything. */
  mismatch(request: Message, headers: Record<string, string | string[] | undefined>): string | undefined {
    for (const [header, text] of this.expected(request)) {
      const given = headers[header];
      const isOptional =
        text === undefined || (header === 'mcp-name' && TASK_METHODS.has(request.method as string));
      if (given === undefined && isOptional) continue;
      if (given === undefined) return `the header ${header} is missing`;
      const value = decodeHeaderValue(String(given));
      // 42.0 in a header is the 42 of the body.
      const isSameNumber =
        header.startsWith(PARAM_PREFIX) &&
        /^-?\d+\.0+$/.test(value ?? '') &&
        value!.replace(/\..*/, '') === text;
      // A filter would not know a method in base64.
      const isDisguised = header === 'mcp-method' && given !== encodeHeaderValue(text ?? '');
      if (text === undefined || isDisguised || (value !== text && !isSameNumber))
        return `the header ${header} disagrees with the body`;
    }
    return undefined;
  }
}
