// Bundles the Observatory's libraries, and none of its own code. In this folder: npm ci && npm run build
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { licencesOf } from "../licences.mjs";

const OUT = "../../kg/api/web/observatory/vendor";
const FONT = "node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2";

const { outputFiles, metafile } = await build({
  entryPoints: ["libraries.js", "grammars.js", { in: FONT, out: "inter" }],
  outdir: OUT,
  bundle: true,
  minify: true,
  format: "esm",
  loader: { ".woff2": "copy" },
  metafile: true,
  write: false,
});
fs.rmSync(OUT, { recursive: true, force: true });
fs.mkdirSync(OUT, { recursive: true });
for (const { path: file, contents } of outputFiles) {
  if (file.endsWith(".js")) fs.writeFileSync(`${file}.gz`, gzipSync(contents, { level: 9 }));
  else fs.writeFileSync(file, contents);
}
fs.writeFileSync(path.join(OUT, "LICENSES.txt"), licencesOf(metafile));
