import fs from "node:fs";
import path from "node:path";

/** The licence of every package that went into a bundle, from esbuild's metafile. */
export function licencesOf(metafile) {
  const folders = Object.keys(metafile.inputs).map((file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0]);
  const byText = new Map();
  for (const folder of [...new Set(folders.filter(Boolean))].sort()) {
    const { name, version, license, author, repository } = JSON.parse(fs.readFileSync(`${folder}/package.json`));
    const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
    if (!files.length && !license) throw new Error(`${name} states no licence.`);
    const origin = [author?.name ?? author, repository?.url ?? repository].filter(Boolean).join(", ");
    const text =
      files.map((file) => fs.readFileSync(path.join(folder, file), "utf8").trim()).join("\n\n") ||
      `Published under the ${license} licence, with no licence file in the package. ${origin}`;
    byText.set(text, [...(byText.get(text) ?? []), `${name} ${version}`]);
  }
  return [...byText].map(([text, names]) => `${names.join("\n")}\n\n${text}\n`).join(`\n${"-".repeat(79)}\n\n`);
}
