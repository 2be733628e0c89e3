// Bundles GraphiQL into kg/api/web/graphiql. In this folder: npm ci && npm run build
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { licencesOf } from "../licences.mjs";

const OUT = "../../kg/api/web/graphiql";

// GraphiQL's style sheet embeds fonts, which have licences of their own. The system's serve as well.
const withoutFonts = {
  name: "without fonts",
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.css$/ }, (file) => ({
      contents: fs.readFileSync(file.path, "utf8").replace(/@font-face\s*\{[^}]*\}/g, ""),
      loader: "css",
    })),
};

const { outputFiles, metafile } = await build({
  entryPoints: ["main.jsx"],
  outdir: OUT,
  bundle: true,
  minify: true,
  jsx: "automatic",
  metafile: true,
  write: false,
  plugins: [withoutFonts],
  alias: { "react-style-singleton": "./no-inline-style.js" },
});
fs.rmSync(OUT, { recursive: true, force: true });
fs.mkdirSync(OUT);
for (const file of outputFiles) fs.writeFileSync(`${file.path}.gz`, gzipSync(file.contents, { level: 9 }));
fs.copyFileSync("index.html", path.join(OUT, "index.html"));
fs.writeFileSync(path.join(OUT, "LICENSES.txt"), licencesOf(metafile));
