// Bundles the page into dist. An asset's name holds a hash of its content, so it is cached for good.

import { readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/main.tsx", "icon.svg"],
  outdir: "dist/assets",
  publicPath: "/assets",
  entryNames: "[name]-[hash]",
  loader: { ".svg": "copy", ".woff2": "file" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: ["es2022", "chrome123", "firefox125", "safari17.5"],
  legalComments: "linked",
  metafile: true,
  logLevel: "warning",
});

const outputs = Object.keys(metafile.outputs);
const script = outputs.find((path) => metafile.outputs[path].entryPoint === "src/main.tsx");
const icon = outputs.find((path) => path.startsWith("dist/assets/icon-"));
const styles = metafile.outputs[script].cssBundle;
const url = (path) => path.slice("dist".length);
const tags = [
  `<link rel="icon" href="${url(icon)}">`,
  styles ? `<link rel="stylesheet" href="${url(styles)}">` : "",
  `<script type="module" src="${url(script)}"></script>`,
];

// A gateway may be serving the folder, so the page changes at once and old assets go afterwards.
const template = await readFile("index.html", "utf8");
await writeFile("dist/next.html", template.replace("<!-- assets -->", tags.join("")));
await rename("dist/next.html", "dist/index.html");
for (const name of await readdir("dist/assets")) {
  if (!outputs.includes(`dist/assets/${name}`)) await rm(`dist/assets/${name}`);
}
