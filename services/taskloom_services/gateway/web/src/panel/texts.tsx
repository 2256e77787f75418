import { Markdown } from "../ui/Markdown";
import { Section } from "../ui/Section";

export function Prose({ title, text }: { title: string; text: string | null }) {
  if (!text) return null;
  return (
    <Section title={title}>
      <Markdown text={text} />
    </Section>
  );
}

export function Bullets({ title, items }: { title: string; items: string[] }) {
  if (items.length === 0) return null;
  return (
    <Section title={title}>
      <ul class="bullets">
        {items.map((item) => (
          <li key={item}>
            {/^https?:\/\/\S+$/.test(item) ? <Markdown text={item} /> : <bdi>{item}</bdi>}
          </li>
        ))}
      </ul>
    </Section>
  );
}
