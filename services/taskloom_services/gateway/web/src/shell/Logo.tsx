/** The page's icon, whose address the build has already put in the document. */
const ICON = document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href;

export function Logo() {
  return <img class="logo" src={ICON} alt="" />;
}
