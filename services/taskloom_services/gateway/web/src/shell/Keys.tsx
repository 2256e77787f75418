const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl ";

/** Shows a binding as the keys to press. */
export function Keys({ keys }: { keys: string }) {
  const presses = keys
    .split(" ")
    .map((press) =>
      press.replace(/\b[a-z]$/, (letter) => letter.toUpperCase()).replace("$mod+", MODIFIER),
    );
  return (
    <span class="keys wide-only">
      {presses.map((press) => (
        <kbd key={press}>{press}</kbd>
      ))}
    </span>
  );
}
