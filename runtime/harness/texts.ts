// The kinds of text that software is tempted to tidy, reinterpret or treat as its own syntax.

/** Each is changed by some normalisation, change of case, escape or filter. All are well-formed Unicode. */
// prettier-ignore
export const FRAGMENTS: readonly string[] = [
  // Normalisation forms, and case.
  'e\u0301', '\u00e9', '\u212b', '\ufb01', '\uff21\uff11', '\u1112\u1161\u11ab', '\ud55c', 'q\u0307\u0323', '²½™',
  'MiXed', 'ß', 'İı', 'ΟΔΟΣ', 'ǅ',
  // Spaces and line ends.
  ' ', '  ', '\t', '\n', '\n\n', '\r', '\r\n', '\n\r', ' \n ', '\v\f', '\u0085', '\u00a0', '\u2028', '\u2029', '\u3000',
  // Controls, and characters that cannot be seen.
  '\0', '\x01\x02\x03\x04', '\x07\b', '\x1b[31m', '\x1a', '\x1c\x1d\x1e\x1f', '\x7f', '\x80\x9f', '\u00ad', '\u200b', '\u200d',
  '\u202e', '\u2066', '\ufe0f', '\ufeff', '\ufffd', '\ufffe\uffff', '\ue000', '\u{e0041}', '\u{10ffff}',
  // Each width of UTF-8, and text that looks wrongly decoded.
  'ÿ', '\u07ff\u0800', '漢字', 'שלום', '🦉', '👩‍👩‍👧', '\u{10000}', 'Ã©', '“q” – …',
  // Escapes, and other languages' syntax.
  '"', "'", '`', '\\', '\\\\', '\\n', '\\"', '\\u0041', '\\x41', '\\0', '/', '\\/', '%', '%20', '%2F%zz', '%s%d', '+', '&', '&amp;',
  '&#39;', '<b>', '</script>', '<!--', ']]>', '${HOME}', '{{name}}', '$&$1$$', '}{', '{', '}', '[', ']', ',}', ',]', '":"', ',', ';',
  '|', '=', '#', '//', '/* c */', '../', '=?base64?aGk=?=',
  // Framing.
  '\ndata: x\n\n', '\nevent: end\nid: 3\n', '\r\n\r\n', 'Content-Length: 2\r\n\r\n{}', '\n.\n', '\r\n--boundary--', '"id":9,', '"method":"ping"',
];

/** Each would be something else if it were parsed, or has a more usual spelling. */
// prettier-ignore
export const LOOKALIKES = {
  number: [
    '0', '7', '-1', '-0', '007', '+5', '1.0', '1.50', '.5', '1e3', '0x1F', '1_000', '1,5', ' 12 ', '12n', '9007199254740993',
    '123456789012345678901234567890', 'NaN', 'Infinity', '-Infinity',
  ],
  word: [
    'true', 'false', 'True', 'null', 'undefined', 'None', 'yes', 'no', '~', '-', '*', '.', 'ping', 'pong', 'close', 'EOF', '[DONE]',
    '[object Object]', '[Circular]', '__proto__', 'constructor', 'toString', '__undefined__', '$undefined', '@type', '!tag', ':x',
  ],
  json: [
    '{}', '[]', '""', '"quoted"', '[1, 2]', '{"a": 1}', '{"jsonrpc":"2.0","id":1,"result":{}}', '{"jsonrpc":"2.0","method":"ping"}',
  ],
  time: [
    '2026-03-14T09:30:00Z', '2026-03-14T09:30:00.000Z', '2026-03-14T09:30:00.120Z', '2026-03-14T09:30:00.123456789Z',
    '2026-03-14T09:30:00+05:30', '2026-03-14T09:30:00-00:00', '1969-12-31T23:59:59.5Z', '2016-12-31T23:59:60Z', '2026-03-14',
    '09:30', '/Date(0)/', '1.500s', 'P1D',
  ],
  base64: [
    'aGk=', 'aGk', 'aGl=', 'a-_b', '+/+/', 'AAAA', 'AA==', '/w==', 'aGk=\n', 'base64:aGk=', 'b64:aGk=', 'data:image/png;base64,aGk=',
    'DEADbeef', 'H4sIAAAAAAAAAwMAAAAAAAAAAAA=',
  ],
  uri: [
    'HTTPS://User:Pw@Example.COM:443/a/../b/./%7e%2f c//?z=1&a=+&a=#Top', 'https://example.com', 'https://example.com/a/',
    'http://bücher.example/é', 'http://localhost:80/?token=abc', 'file:///C:/My Notes/../a%20b', 'file://localhost/a', 'C:\\notes\\new',
    'db://{table}/{+path}{?q*}', 'urn:Example:A', 'mailto:Ada@Example.com', '//host/x', '~/notes', '[::1]:80',
  ],
  label: [
    'Text/HTML; Charset="UTF-8"', 'application/json', 'en_US', 'v1.02.0', '550E8400-E29B-41D4-A716-446655440000', 'Ada@Example.com',
    'Bearer abc.def.ghi', 'sk-EXAMPLE0000000000000000000000000000', 'password=example', '4111 1111 1111 1111', '192.0.2.1',
    'Error: no\n    at run (/srv/app.js:1:2)', 'MCP error -32000: no', 'data: x', '/a+/gi', '#FFaa00', '+1 (555) 010-0000',
    'eyJhbGciOiJub25lIn0.e30.', '/home/ada/notes',
  ],
} as const;

/** UTF-8 cannot hold these, and JSON's escapes can. */
export const HALF_PAIRS: readonly string[] = ['\ud800', 'cut \ud83d', '\udc00 cut', '\udc00\ud800'];

/** Member names that mean something to JavaScript, JSON-RPC, a database, a serialiser or a filter of secrets. */
// prettier-ignore
export const NAMES: readonly string[] = [
  '__proto__', 'constructor', 'prototype', 'toString', 'valueOf', 'hasOwnProperty', 'toJSON', 'then', 'length', 'size',
  '', ' ', ' padded ', '0', '1', '10', '01', '-1', '1.5', '1e3', '4294967295', 'true', 'null', 'undefined',
  'a', 'a.b', 'a/b', 'a[0]', 'a[]', 'a:b', 'a b', 'a~1b', '.', '*', '#', '@type', '@id',
  '$', '$ref', '$id', '$schema', '$defs', '$comment', '$type', '$date', '$numberLong', '$set', '_', '_id', '_meta', '_private', '__type', '__v',
  'key', 'Key', 'KEY', 'snake_case', 'snakeCase', 'kebab-case', 'PascalCase', 'x-header', '\u00e9', 'e\u0301',
  'jsonrpc', 'id', 'method', 'params', 'result', 'error', 'code', 'message', 'data', 'type', 'kind', 'value', 'fields', 'name', 'text',
  'blob', 'uri', 'cursor', 'progressToken', 'requestId', 'sessionId', 'isError', 'default', 'required', 'description',
  'seq', 'ack', 'ts', 'timestamp', 'time', 'date', 'createdAt', 'ttl', 'version', 'v', 'headers', 'meta', 'metadata', 'payload', 'body',
  'stack', 'cause', 'debug', 'trace', 'traceparent', 'signal', 'encoding', 'chunk', 'batch',
  'password', 'secret', 'token', 'apiKey', 'api_key', 'access_token', 'authorization', 'Authorization', 'cookie', 'credentials',
];
