import markdownIt, { type Token } from "markdown-it";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";

const parser = markdownIt({ html: false, linkify: true, breaks: true }).disable("image");
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

/** Tokens become elements, never an HTML string, so no text can turn into markup. */
function elementsOf(tokens: Iterator<Token>): ComponentChildren[] {
  const elements: ComponentChildren[] = [];
  for (let next = tokens.next(); !next.done && next.value.nesting >= 0; next = tokens.next()) {
    const token = next.value;
    elements.push(token.nesting > 0 ? container(token, elementsOf(tokens)) : leaf(token));
  }
  return elements;
}

function container(token: Token, children: ComponentChildren): ComponentChildren {
  if (token.hidden) return children;
  switch (token.type) {
    case "link_open":
      return (
        <a href={String(token.attrGet("href"))} target="_blank" rel="noopener noreferrer">
          {children}
        </a>
      );
    case "heading_open":
      return <h3>{children}</h3>;
    case "ordered_list_open":
      return <ol start={Number(token.attrGet("start") ?? 1)}>{children}</ol>;
    default:
      return h(token.tag, null, children);
  }
}

function leaf(token: Token): ComponentChildren {
  switch (token.type) {
    case "inline":
      return elementsOf((token.children ?? []).values());
    case "code_inline":
      return <code>{token.content}</code>;
    case "fence":
    case "code_block":
      return <pre class="output">{token.content}</pre>;
    case "softbreak":
    case "hardbreak":
    case "hr":
      return h(token.tag, null);
    default:
      return token.content;
  }
}

export function Markdown({ text }: { text: string }) {
  const elements = useMemo(() => elementsOf(parser.parse(text, {}).values()), [text]);
  return <div class="markdown">{elements}</div>;
}
