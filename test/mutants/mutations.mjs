// Finds every site at which a codec can be mutated, and draws a sample.
import ts from 'typescript';

const { SyntaxKind } = ts;

export const KINDS = ['number', 'renumber', 'swap', 'condition', 'fallback', 'check', 'string', 'table'];

const OTHER_OPERATOR = { '&&': '||', '||': '&&', '<': '<=', '<=': '<', '>': '>=', '>=': '>' };

/** Given a check's arguments, what may stand in its place. */
const WITHOUT_CHECK = {
  'r.once': () => ['r'],
  'r.nonZero': ([earlier]) => ['true', 'r.nonZero(undefined)', `r.once(${earlier})`],
  'r.need': ([value]) => [`(${value})`],
  'r.needValue': ([value]) => [`(${value})`],
  'r.sole': ([earlier, value]) => [`(${value})`, `((${earlier}) ?? (${value}))`],
  'r.expect': ([value]) => [`(${value}, true)`],
  'r.known': ([value]) => [`(${value})`],
  'r.stray': () => ['r.skip()'],
  'r.drop': () => ['r.skip()'],
  'r.forbid': () => ['r.skip()'],
  'w.forbid': () => ['true'],
  'w.lose': () => ['true'],
  'w.omit': () => ['true'],
};

const GUARD_BODY = /^[{\s]*(throw |return false|(return )?(w\.(reject|expected|misfit|at)|(r|this)\.fail)\()/;
const FALLBACK_STATEMENT = /^(\w+ = keep|(return )?(w\.(rest|embed|json)|r\.(merge|others)))\(/;
const ATTEMPT = /^if [^;]*return true;\s*}?$/;

function descendants(root) {
  const nodes = [];
  const add = (node) => {
    if (ts.isImportDeclaration(node) || calleeOf(node) === 'checkRuntime') return;
    nodes.push(node);
    ts.forEachChild(node, add);
  };
  add(root);
  return nodes;
}

const parse = (file, code) => ts.createSourceFile(file, code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS);

const calleeOf = (node) => (ts.isCallExpression(node) ? node.expression.getText() : '');
const operatorOf = (node) => (ts.isBinaryExpression(node) ? node.operatorToken.getText() : '');
const isLogical = (node) => ['&&', '||'].includes(operatorOf(node));

function replace(node, text, end = node.end) {
  return { node, file: node.getSourceFile().fileName, start: node.getStart(), end, text };
}

const exchange = (a, b) => [replace(a, b.getText()), replace(b, a.getText())];

function isCondition(node) {
  const { parent } = node;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent)) return parent.expression === node;
  if (isLogical(parent)) return parent.operatorToken !== node && !isLogical(node);
  return parent.condition === node;
}

function* entrySites(node) {
  const { parent } = node;
  const entries = ts.isArrayLiteralExpression(parent) ? parent.elements : parent.properties;
  if (!entries?.includes(node) || ts.findAncestor(node, ts.isFunctionLike)) return;
  const next = entries[entries.indexOf(node) + 1];
  const removal = [replace(node, '', next?.getStart() ?? parent.end - 1)];
  yield ['table', next && parent.elements ? [removal, exchange(node, next)] : [removal]];
}

/** Yields `[kind, variants]` for each site at a node. A variant is a list of edits. */
function* sitesAt(node) {
  const { parent } = node;
  const code = node.getText();
  const becomes = (...texts) => texts.map((text) => [replace(node, text)]);
  if (ts.isNumericLiteral(node)) {
    // Eight more than a tag is the next field with the same wire type.
    const steps = ts.isCaseClause(parent) ? [1, -1, 8] : node.text === '0' ? [1] : [1, -1];
    yield ['number', becomes(...steps.map((step) => String(Number(node.text) + step)))];
  }
  if (ts.isStringLiteral(node)) yield ['string', becomes(JSON.stringify(`${node.text}X`))];

  if (isCondition(node)) yield ['condition', becomes(`!(${code})`, 'true', 'false')];
  else if (node.kind === SyntaxKind.TrueKeyword) yield ['condition', becomes('false')];
  else if (node.kind === SyntaxKind.FalseKeyword) yield ['condition', becomes('true')];
  const operator = OTHER_OPERATOR[operatorOf(node)];
  if (operator) yield ['condition', [[replace(node.operatorToken, operator)]]];

  if (operatorOf(node) === '??') yield ['fallback', becomes(node.left.getText())];
  if (ts.isCaseClause(node)) yield ['fallback', becomes('')];
  if ((ts.isExpressionStatement(node) || ts.isReturnStatement(node)) && FALLBACK_STATEMENT.test(code))
    yield ['fallback', becomes(ts.isReturnStatement(node) ? 'return false;' : ';')];
  if (ts.isIfStatement(node) && parent.statements && ATTEMPT.test(code)) {
    const next = parent.statements[parent.statements.indexOf(node) + 1];
    yield ['fallback', next ? [...becomes(';'), exchange(node, next)] : becomes(';')];
  }

  const unchecked = WITHOUT_CHECK[calleeOf(node)]?.(node.arguments.map((each) => each.getText()));
  if (unchecked) yield ['check', becomes(...unchecked)];
  if (ts.isIfStatement(node) && GUARD_BODY.test(node.thenStatement.getText()))
    yield ['check', [[replace(node.thenStatement, ';')]]];

  yield* entrySites(node);
}

/** Each place where a function names a field, with a way to make it name another. */
function fieldUses(root) {
  return descendants(root)
    .filter(ts.isNumericLiteral)
    .flatMap((node) => {
      const value = Number(node.text);
      if (ts.isCaseClause(node.parent))
        return { field: value >> 3, to: (field) => replace(node, String(field * 8 + (value & 7))) };
      const isField = /^(w\.|has)/.test(calleeOf(node.parent)) && node.parent.arguments[0] === node;
      return isField ? { field: value, to: (field) => replace(node, String(field)) } : [];
    });
}

/** Changes on which a writer and its reader agree, so that a round trip cannot show them. */
function* agreedSites(file, nodes) {
  const functions = new Map(file.statements.filter(ts.isFunctionDeclaration).map((f) => [f.name.text, f]));
  const caseRows = nodes.filter((node) => ts.isArrayLiteralExpression(node) && node.elements.length > 2);
  for (const [name, writer] of functions) {
    const reader = name.startsWith('write') && functions.get(name.replace('write', 'read'));
    if (!reader) continue;
    const rows = caseRows.filter(({ elements }) => elements[2].text === name);
    const [written, read] = [fieldUses(writer), fieldUses(reader)];
    const uses = [...written, ...read, ...rows.flatMap(fieldUses)];
    const move = (from, to) => uses.filter(({ field }) => field === from).map((use) => use.to(to));
    const fields = [...new Set(written.map(({ field }) => field))].filter((field) =>
      read.some((use) => use.field === field),
    );
    const unused = Math.max(...uses.map(({ field }) => field)) + 1;
    for (const [index, field] of fields.entries()) {
      yield ['renumber', [move(field, unused)]];
      const swaps = fields.slice(index + 1).map((other) => [...move(field, other), ...move(other, field)]);
      if (swaps.length > 0) yield ['swap', swaps];
    }
  }
}

export function findSites(sources) {
  return Object.entries(sources).flatMap(([name, code]) => {
    const file = parse(name, code);
    const nodes = descendants(file).slice(1);
    return [...nodes.flatMap((node) => [...sitesAt(node)]), ...agreedSites(file, nodes)];
  });
}

export function shuffle(items, random) {
  for (let index = items.length - 1; index > 0; index--) {
    const other = random.below(index + 1);
    [items[index], items[other]] = [items[other], items[index]];
  }
  return items;
}

/** Every site is as likely as any other. A larger count adds to the mutants of a smaller one. */
export function drawMutants(sites, count, random) {
  return shuffle([...sites], random)
    .slice(0, count)
    .map(([kind, variants]) => ({ kind, edits: random.pick(variants) }));
}
