import { readFileSync } from 'node:fs';
import MarkdownIt from 'markdown-it';
import { printJson } from '../../../runtime/codec/json/text.js';
import { packagePath } from '../../../runtime/package-path.js';
import type { PageData } from './playground/page.js';
import type { Plan } from '../../ir/plan.js';
import { frameTypes, type Example } from '../document/examples.js';
import { MARK } from '../typescript/module.js';
import { render, templateText } from '../templates.js';
import { anchor } from '../document/markdown.js';

// With HTML off, nothing in the document can become an element.
const markdown = new MarkdownIt({ html: false });
const { escapeHtml } = markdown.utils;

/** Draws the few lines of Mermaid that our templates use, so that the page needs no library for it. */
function sequenceDiagram(source: string): string {
  const steps = [...source.matchAll(/^\s*(?:(Client|Server)(-?)->>\w+|Note over [^:]+): (.*)$/gm)].map(
    ([, sender, dashed, label]) => {
      const kind = sender ? `${sender === 'Client' ? 'right' : 'left'}${dashed ? ' dashed' : ''}` : 'note';
      return `<li class="${kind}"><span class="sender">${sender ?? ''} </span>${escapeHtml(label!)}</li>`;
    },
  );
  return `<figure class="sequence"><figcaption><b>Client</b><b>Server</b></figcaption><ol>${steps.join('')}</ol></figure>\n`;
}

const { rules } = markdown.renderer;
rules.fence = (tokens, index) => {
  const { info, content } = tokens[index]!;
  return info === 'mermaid'
    ? sequenceDiagram(content)
    : `<pre tabindex="0"><code>${escapeHtml(content)}</code></pre>\n`;
};
rules.table_open = () => '<div class="scroll" tabindex="0"><table>\n';
rules.table_close = () => '</table></div>\n';

function renderBody(document: string): {
  body: string;
  sections: { id: string; level: string; title: string }[];
} {
  const tokens = markdown.parse(document.replace(/^<!--.*-->\n/, ''), {});
  const sections: ReturnType<typeof renderBody>['sections'] = [];
  const taken = new Set(['playground', 'search', 'menu', 'theme']);
  for (const [index, token] of tokens.entries()) {
    const inline = tokens[index + 1];
    const fate =
      token.type === 'td_open' && /^\W*(typed|embedded|local|dropped|refused)\W*$/.exec(inline!.content)?.[1];
    if (fate) token.attrSet('class', `fate ${fate}`);
    if (token.type !== 'heading_open') continue;
    const title = inline!.children!.map(({ content }) => content).join('');
    let id = anchor(title) || 'section';
    for (let count = 1; taken.has(id); count++) id = `${anchor(title)}-${count}`;
    taken.add(id);
    token.attrSet('id', id);
    inline!.children!.push(...markdown.parseInline(` [#](#${id})`, {})[0]!.children!);
    if (token.tag !== 'h1') sections.push({ id, level: token.tag, title: escapeHtml(title) });
  }
  return { body: markdown.renderer.render(tokens, markdown.options, {}), sections };
}

/** mapping.html: the document, and a playground that runs `codecScript`. */
export function emitPage(
  plan: Plan,
  document: string,
  examples: Map<string, Example[]>,
  codecScript: string,
): string {
  const { encoding } = plan;
  const data: PageData = {
    codec: codecScript.replace(/^\s+/gm, ''),
    examples: [...examples].flatMap(([name, all]) =>
      all.map(({ label, sample: { from, method, revision, message } }) => {
        return {
          name: name === label ? name : `${name} ${label}`,
          from,
          method: label === 'notification' && from === 'server' ? undefined : method,
          revision,
          json: printJson(message),
        };
      }),
    ),
    schema: encoding.kind === 'protobuf' ? encoding.schema : undefined,
    types: frameTypes(plan),
  };
  const { body, sections } = renderBody(document);
  return render('page/mapping.html', {
    mark: MARK,
    name: escapeHtml(plan.name),
    body,
    sections,
    style: templateText('page/style.css'),
    data: JSON.stringify(data).replaceAll('<', '\\u003c'),
    script: readFileSync(packagePath('dist/page', `${encoding.kind}.js`), 'utf8'),
  });
}
