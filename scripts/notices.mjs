// Lists the packages whose code the build has copied into dist/: their licences, which have to travel with the copies,
// and a bill of materials, since `npm audit` sees no dependency of the installed package.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

/** The files in dist/ that hold each package's code, by the package's folder. */
const holders = new Map();

/** Takes esbuild's metafile. A package of which nothing is left in the output counts only if crew imports it by name. */
export function recordContents({ outputs }) {
  for (const [file, { inputs, entryPoint }] of Object.entries(outputs)) {
    for (const [input, { bytesInOutput }] of Object.entries(inputs)) {
      const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
      if (folder && (bytesInOutput > 0 || input === entryPoint))
        holders.set(folder, (holders.get(folder) ?? new Set()).add(file));
    }
  }
}

export function writeNotices() {
  // npm may install one version in several folders.
  const byPurl = new Map();
  for (const [folder, files] of holders) {
    const component = componentOf(folder);
    const known = byPurl.get(component.purl)?.files ?? [];
    byPurl.set(component.purl, { component, folder, files: new Set([...known, ...files]) });
  }
  const packages = [...byPurl.keys()].sort().map((purl) => byPurl.get(purl));
  writeFileSync("dist/licenses.md", packages.map(noticeOf).join("\n\n"));

  const crew = componentOf(".");
  // It has no serial number and no time, so that the same source gives the same bytes.
  const bom = {
    bomFormat: "CycloneDX",
    specVersion: "1.6",
    version: 1,
    metadata: { component: { ...crew, type: "application" } },
    components: packages.map(({ component, files }) => ({
      ...component,
      evidence: { occurrences: [...files].sort().map((location) => ({ location })) },
    })),
    dependencies: [{ ref: crew.purl, dependsOn: packages.map(({ component }) => component.purl) }],
  };
  writeFileSync("dist/sbom.cdx.json", `${JSON.stringify(bom, null, 2)}\n`);
}

function componentOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  if (typeof license !== "string") throw new Error(`${folder} names no licence, so it cannot be shipped`);
  const purl = `pkg:npm/${name.replace("@", "%40")}@${encodeURIComponent(version)}`;
  return { type: "library", "bom-ref": purl, name, version, purl, licenses: [{ expression: license }] };
}

function noticeOf({ component: { name, version, licenses }, folder }) {
  const files = readdirSync(folder).filter((entry) => /^(licen[cs]e|notice)/i.test(entry));
  const texts = files.sort().map((file) => readFileSync(`${folder}/${file}`, "utf8"));
  return [`## ${name} ${version} (${licenses[0].expression})`, ...texts].join("\n\n");
}
