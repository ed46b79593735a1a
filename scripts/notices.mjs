import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

/** Bundling copies the libraries, so their licences have to travel too. `results` are esbuild's, with metafiles. */
export function writeNotices(bundle, results) {
  const packages = new Set(
    results.flatMap(({ metafile }) =>
      Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
    ),
  );
  const notices = [...packages].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    return `## ${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
  });
  mkdirSync("dist/licenses", { recursive: true });
  writeFileSync(`dist/licenses/${bundle}.md`, notices.join("\n\n"));
}
