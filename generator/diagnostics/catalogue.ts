import type { Shape } from '../../runtime/mcp/catalogue/types.js';
import { suggest } from './suggest.js';

export interface Wording {
  message: string;
  help: string;
  severity?: 'warning';
}

interface Unknown {
  name: string;
  choices: readonly string[];
  /** The field whose rule has the name, where there is one. */
  message?: string;
  field?: string;
}

/** A field, and the protobuf message that declares it. */
interface FieldOf {
  message: string;
  field: string;
}

/** A member of an MCP type, and the protobuf message whose rules would cover it. */
interface MemberOf {
  message: string;
  type: string;
  member: string;
}

/** A rule that does nothing. */
interface UnusedRule {
  help: string;
  /** The keys that lead to the rule in the mapping, if removing it is a fix. */
  path?: string[];
  /** Nothing travels that its author could take to be held back. */
  isHarmless?: boolean;
}

/** Every diagnostic. Each says what is at stake and what to write; docs/diagnostics.md lists them. */
export const DIAGNOSTICS = {
  'unreadable-file': (a: { reason: string; help: string }) => ({ message: a.reason, help: a.help }),
  'yaml-syntax': (a: { reason: string; help?: string }) => ({
    message: a.reason,
    help: a.help ?? 'indent with spaces, and quote a key or value that starts with `*` or holds `: `',
  }),
  'proto-syntax': (a: { reason: string }) => ({
    message: a.reason,
    help: 'look on this line and the one before for a missing `;`, `=` or `}`, or a name or number used twice',
  }),
  'missing-import': (a: { name: string; harmless: boolean }) => ({
    message: `"${a.name}" was not found${a.harmless ? ', but no field needs it' : ''}`,
    help: 'name the folder that holds it with -I, or under `include`',
    severity: a.harmless ? 'warning' : undefined,
  }),
  'import-cycle': (a: { chain: string[] }) => ({
    message: `the imports go round: ${a.chain.join(' -> ')}`,
    help: 'move what these files share into one that imports neither',
  }),
  'not-a-mapping': () => ({
    message: 'this .proto has no `option (omcp.mapping)`',
    help: 'add `option (omcp.mapping) = { name: "acme" mcp: "2026-07-28" binding: "grpc" };`, or run `omcp-mapgen init --from` on it to get a YAML overlay',
  }),
  'unknown-key': (a: Unknown) => ({
    message: `\`${a.name}\` means nothing here`,
    help: suggest(a.name, a.choices),
  }),
  'unknown-annotation': (a: { name: string; kind?: string; key?: string; belongsOn?: string }) => ({
    message: `\`${a.name}\` is not an annotation, so its rules would not hold`,
    help: a.kind
      ? `write \`(omcp.${a.kind})${a.key ? `.${a.key}` : ''}\`${a.belongsOn ? `, on the ${a.belongsOn} that it is about` : ''}`
      : 'move it to a file, message, field, enum value or RPC, as `(omcp.mapping)`, `(omcp.message)`, `(omcp.field)`, `(omcp.value)` or `(omcp.rpc)`',
  }),
  'misplaced-annotation': (a: { name: string; where: string; help: string }) => ({
    message: `\`${a.name}\` is not read ${a.where}, so its rules would not hold`,
    help: a.help,
  }),
  'repeated-rule': (a: { what: string; help: string }) => ({
    message: `${a.what} is given twice`,
    help: a.help,
  }),
  'invalid-value': (a: { problem: string; help: string }) => ({ message: a.problem, help: a.help }),
  conflict: (a: { key: string; first: string; second: string }) => ({
    message: `\`${a.key}\` is ${a.second} here, but ${a.first} elsewhere`,
    help: 'make the two agree, or keep only one',
  }),
  'unknown-name': (a: Unknown & { what: string }) => ({
    message: `there is no ${a.what} \`${a.name}\``,
    help: suggest(a.name, a.choices),
  }),
  'ambiguous-name': (a: Unknown) => ({
    message: `\`${a.name}\` could be ${a.choices.join(' or ')}`,
    help: 'write the full name',
  }),
  'unknown-method': (a: Unknown & { what: string }) => ({
    message: `the pinned revisions have no ${a.what} \`${a.name}\``,
    help: `${suggest(a.name, a.choices)} (A method beyond MCP is declared under \`extensions\`.)`,
  }),
  'unknown-member': (a: Unknown & { type: string }) => ({
    message: `${a.type} has no member \`${a.name}\` in the pinned revisions`,
    help: /\b__proto__\b/.test(a.name)
      ? 'no field can carry a member of this name: leave it to a `rest`'
      : suggest(a.name, a.choices),
  }),
  'invalid-binding': (a: { problem: string; help: string }) => ({ message: a.problem, help: a.help }),
  'no-error-route': (a: { message: string }) => ({
    message: `${a.message} has no place for an error, so a request that fails will end the connection`,
    help: 'add a field `error` with `code` and `message`, or an embedded field',
    severity: 'warning',
  }),
  'unmatched-field': (a: FieldOf & { type: string; choices: string[]; shapes: Shape[] }) => ({
    message: `${a.message}.${a.field} matches no member of ${a.type}, so what a peer puts in it would be lost`,
    help: `say what it carries with \`json\`${a.choices.length ? ` (${suggest(a.field, a.choices)})` : ''}, or mark the field \`extension\`, \`drop\` or \`refuse\``,
  }),
  'shared-field': (a: FieldOf & { type: string; place: string; isUnseen: boolean; shapes: Shape[] }) => ({
    message: `${a.message}.${a.field} carries a member in one place, but none in ${a.place}, so a peer that sets it there is turned away`,
    help: `give the field \`elsewhere: { drop: why }\` or \`elsewhere: { refuse: why }\`, or a rule of its own under \`cases: { ${a.type}: … }\``,
    severity: a.isUnseen ? undefined : 'warning',
  }),
  'unmapped-method': (a: { method: string; missing: string }) => ({
    message: `the wire has no place for ${a.missing} ${a.method}`,
    help: `give it one, add an embedded field, or declare \`${a.method}: { refuse: why }\` under \`methods\` ("*" covers all that are left)`,
  }),
  'unmapped-member': (
    a: MemberOf & {
      required: boolean;
      example?: unknown;
      isOnlyValue: boolean;
      isLosable: boolean;
      standIn?: unknown;
      default?: unknown;
    },
  ) => ({
    message: `${a.message} has no field for ${a.type}.${a.member}, which would be lost`,
    help: `add a field or a \`rest\`, or declare \`${a.member}\` under \`refuse\`, \`drop\` or \`supply\``,
  }),
  'unmapped-arm': (a: { message: string; type: string; arm: string }) => ({
    message: `${a.message} has no place for ${a.arm}, which is one kind of ${a.type}`,
    help: `add a field with \`when: ${a.arm}\`, or declare \`${a.arm}\` under \`refuse\` or \`drop\``,
  }),
  'narrow-field': (a: MemberOf & { field: string; wire: string; allowed: string; isLosable: boolean }) => ({
    message: `${a.field} is ${a.wire}, but MCP allows ${a.allowed} in ${a.type}.${a.member}`,
    help: `widen the field or add a \`rest\`, or declare \`${a.member}\` under \`refuse\` so that other values are turned away`,
  }),
  'ambiguous-zero': (a: FieldOf & { member: string; zero: string }) => ({
    message: `${a.message}.${a.field} cannot tell ${a.zero} from an absent \`${a.member}\``,
    help: 'choose `zero: absent` or `zero: value`, or make a scalar field `optional`',
  }),
  'unsafe-default': (a: FieldOf & { member: string; zero: string; default: string }) => ({
    message: `${a.message}.${a.field} reads as ${a.zero} when unset, but MCP takes an absent \`${a.member}\` as ${a.default}: the meaning would flip`,
    help: `make the field \`optional\`, or set \`zero: value\` on this field, so that an absent member is sent as ${a.default}`,
  }),
  'other-default': (a: FieldOf & { member: string; unset: string; default: string }) => ({
    message: `${a.message}.${a.field} defaults to ${a.unset}, but MCP takes an absent \`${a.member}\` as ${a.default}`,
    help: `set \`zero: value\` on this field if peers leave it unset to say ${a.unset}, or \`zero: absent\` if they do not`,
    severity: 'warning',
  }),
  'type-mismatch': (a: FieldOf & { wire: string; type: string; as?: string; shapes: Shape[] }) => ({
    message: `${a.message}.${a.field} is ${a.wire}, which cannot carry ${a.type}${a.as ? ` as ${a.as}` : ''}`,
    help: 'change its type, choose a conversion with `as`, or point it at another member with `json`',
  }),
  'invalid-field': (a: FieldOf & { problem: string; help: string; shapes?: Shape[] }) => ({
    message: `${a.message}.${a.field} ${a.problem}`,
    help: a.help,
  }),
  'enum-table': (a: { problem: string; help: string; enum: string; value: string }) => ({
    message: a.problem,
    help: a.help,
  }),
  'ambiguous-cases': (a: { message: string; first: string; second: string }) => ({
    message: `on the wire, ${a.message} looks the same for ${a.first} and for ${a.second}`,
    help: 'give each a field of its own, carry the member that tells them apart, or keep to one with `when`',
  }),
  'unused-rule': (a: UnusedRule & { name: string }) => ({
    message: `\`${a.name}\` applies to nothing`,
    help: a.help,
    severity: a.isHarmless ? 'warning' : undefined,
  }),
  'no-effect': (a: UnusedRule & { what: string }) => ({
    message: `${a.what} has no effect here`,
    help: a.help,
    severity: a.isHarmless ? 'warning' : undefined,
  }),
  'member-travels': (a: FieldOf & { member: string; fate: string; route: string; isHarmless: boolean }) => ({
    message: `\`${a.fate}\` holds back only the field ${a.message}.${a.field}, and the member \`${a.member}\` still travels ${a.route}`,
    help: `to ${a.fate} the member too, add \`${a.fate}: { ${a.member}: REASON }\` to the rules of ${a.message}. If the field has nothing to do with that member, rename it or add \`extension: true\` to its rule`,
    severity: a.isHarmless ? 'warning' : undefined,
  }),
  'odd-supply': (a: { member: string; type: string; value: string }) => ({
    message: `the receiver would be given ${a.value} for \`${a.member}\`, where MCP has ${a.type}`,
    help: 'supply a value of that type; in YAML, quotes make a string',
  }),
  'broken-codec': (a: { name: string; subject: string; reason: string }) => ({
    message: `the codec of \`${a.name}\` breaks a law of codecs with "${a.subject}": ${a.reason}`,
    help: 'this is a fault of omcp-mapgen: report it with the mapping. Until it is fixed, refuse that method under `methods`, or change the field that carries the member',
  }),
  'invalid-same-as': (a: { problem: string; help: string }) => ({ message: a.problem, help: a.help }),
  'codec-differs': (a: { what: string; target: string; revisions: string[] }) => ({
    message: `\`${a.what}\` would make the codec differ from that of \`${a.target}\``,
    help:
      a.what === 'mcp'
        ? `list the same revisions in both: the target has ${a.revisions.join(', ')}`
        : `remove it, or move it to \`${a.target}\`, where it holds for both`,
  }),
  'unshared-codec': (a: { name: string; target: string }) => ({
    message: `\`${a.target}\` is not built into this output, so \`${a.name}\` gets a whole codec of its own`,
    help: 'build both together to have them share one; the frames are the same either way',
    severity: 'warning',
  }),
  'duplicate-name': (a: { name: string }) => ({
    message: `two mappings are named \`${a.name}\`, and would be written to one folder`,
    help: 'rename one',
  }),
  'foreign-file': () => ({
    message: 'the build did not write this file, and will not replace it',
    help: 'move it away, or choose another folder with --out',
  }),
  'out-of-date': (a: { state: 'changed' | 'missing' | 'stale' }) => ({
    message: {
      changed: 'changed: this file differs from what the mapping gives',
      missing: 'missing: this file has not been written',
      stale: 'stale: no mapping gives this file any longer',
    }[a.state],
    help: 'run `omcp-mapgen build`',
  }),
} satisfies Record<string, (args: never) => Wording>;

export type Code = keyof typeof DIAGNOSTICS;

export type Details<C extends Code> = Parameters<(typeof DIAGNOSTICS)[C]> extends [infer A] ? A : object;
