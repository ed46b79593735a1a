// The secrets that a user's own files hold.
import { parse } from "dotenv";
import { embeddedSecrets, isGuessable, namesSecretValue } from "./credentials.ts";

/** Finds the settings of .npmrc, JSON and YAML too, wherever on a line they stand. */
const ASSIGNMENT = /([\w.-]{1,100})["']?[ \t]*[=:][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"']+))/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+/g;
/** Stands for another variable or a command's output. */
const REFERENCE = /^\$(?:[{(]|[A-Z_][A-Z\d_]*$|[a-z_]+$)/;

/** The secrets in a file of settings such as `.env`, each under a name that says where it is from. */
export function secretsInFile(path: string, text: string): [name: string, value: string][] {
  const assigned = [...dotenvSettings(text), ...otherSettings(text)].filter(
    ([name, value]) => namesSecretValue(name) && !REFERENCE.test(value),
  );
  const unnamed = [...embeddedSecrets(text), ...(text.match(PRIVATE_KEY) ?? [])].map((value) => ["secret", value]);
  // A resume looks the value up by this name, so it must not shift when a line is added to the file.
  const names = new Map<string, string>();
  const counts = new Map<string, number>();
  for (const [name = "", value = ""] of [...assigned, ...unnamed]) {
    if (isGuessable(value) || names.has(value)) continue;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    names.set(value, `${name}${counts.get(name) === 1 ? "" : ` ${counts.get(name)}`} of ${path}`);
  }
  return Array.from(names, ([value, name]) => [name, value]);
}

function dotenvSettings(text: string): [string, string][] {
  // By itself, a line also gives a value that is commented out or that a later line replaces. To a shell and to
  // Docker, a # within a word starts no comment, so it is kept from the parser.
  const lines = text.split(/[\r\n]+/).map((line) => line.replace(/^[\s#]+/, "").replace(/(?<=\S)#/g, "\0"));
  return [text, ...lines]
    .flatMap((source) => Object.entries(parse(source, { fast: true })))
    .flatMap(([name, value]): [string, string][] => {
      const written = value.replaceAll("\0", "#");
      return [
        [name, written],
        [name, written.replace(/\\(["'`$\\ ])/g, "$1")],
      ];
    });
}

function otherSettings(text: string): [string, string][] {
  return Array.from(text.matchAll(ASSIGNMENT), ([, name = "", ...values]) => [
    name,
    values.find((each) => each !== undefined) ?? "",
  ]);
}

const FOR_CREDENTIALS =
  /^(?:\.env(?:[._-].+)?|.+\.env|\.dev\.vars|[._]netrc|\.pgpass|\.git-credentials|\.htpasswd|id_(?:rsa|dsa|ecdsa|ed25519)|master\.key|.+\.(?:p12|pfx|jks|keystore)|credentials|\.?(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|txt))$/i;
const MAY_HOLD_CREDENTIALS =
  /^(?:\.(?:envrc|npmrc|yarnrc(?:\.yml)?|pypirc|s3cfg|my\.cnf)|auth\.json|kubeconfig|.+\.tf(?:vars|state)|.*(?:secret|credential).*\.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt))$/i;
const SAMPLE = /(?:^|[._-])(?:example|sample|template|dist|defaults|schema)(?:$|[._-])/i;
/** With a body, unlike the header that code quotes. */
const WHOLE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]{0,8}[A-Za-z\d+/]{40}/;

/** Whether a file is one in which people keep credentials, by its name or by what it holds. */
export function isCredentialsFile(path: string, text: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (WHOLE_KEY.test(text)) return true;
  if (SAMPLE.test(name)) return false;
  return FOR_CREDENTIALS.test(name) || (MAY_HOLD_CREDENTIALS.test(name) && secretsInFile(path, text).length > 0);
}
