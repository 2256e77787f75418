import type { Tone } from "./tone";

const TONES: Tone[] = ["blue", "violet", "teal", "amber", "green"];

function toneOf(name: string): Tone | undefined {
  const sum = [...name].reduce((total, letter) => total + letter.charCodeAt(0), 0);
  return TONES[sum % TONES.length];
}

export function Avatar({ name }: { name: string }) {
  return (
    <span class="avatar" data-tone={toneOf(name)} title={name} aria-hidden="true">
      {[...name][0]?.toUpperCase()}
    </span>
  );
}

export function Actor({ name }: { name: string }) {
  return (
    <span class="labelled">
      <Avatar name={name} />
      <bdi class="truncate">{name}</bdi>
    </span>
  );
}
