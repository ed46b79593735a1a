export type Environment = Readonly<Record<string, string | undefined>>;

const SECRET_WORD =
  /(?:TOKEN|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE|CREDENTIALS?|APIKEY|(?:ACCESS|PRIVATE|SECRET)KEY)(?:_|\d|$)|(?:^|_)(?:O?AUTH|AUTHORIZATION|WEBHOOK|CREDS|OTLP_(?:[A-Z]+_)?HEADERS|(?:API|ACCESS|PRIVATE|SIGNING)_KEYS?)(?:_|$)|_(?:KEY|PASS|PWD|PAT|JWT|DSN|COOKIE|CONNECTION_STRING)(?:_\d+|_BASE64|_B64)?$/;
/** Settings about a credential, and keys that open nothing. */
const HARMLESS =
  /^GIT_CONFIG_|(?:^|_)(?:PUBLIC|PUBLISHABLE|CACHE|SORT|PRIMARY|PARTITION|IDEMPOTENCY|PROJECT)_KEY$|^(?:MAX|MIN|USE|NO|SKIP|ENABLE|DISABLE)_|_(?:TYPE|METHOD|MODE|ENABLED|DISABLED|REQUIRED|LIMIT|COUNT|LENGTH|BUDGET|TTL|TIMEOUT|EXPIRY|PORT)$/;
/** These lead to a credential: they are withheld, but their values are no secret. */
const POINTER =
  /_(?:SOCK|FILE|PATH|DIR|HOST|DOMAIN|NAME|USER|USERNAME|PROVIDER)$|(?:AUTH|TOKEN)_(?:URL|URI|ENDPOINT)$|^GOOGLE_APPLICATION_CREDENTIALS$/;
const URL_USER = /\b[a-z][a-z\d+.-]{0,30}:\/\/([^\s/:@]*)(?::([^\s/]+))?@/gi;
const AUTHORIZATION = /\bauthorization: *(?:\w+ +)?([^\s']+)/gi;
const GIT_SETTING = /^GIT_CONFIG_(?:KEY|VALUE)_\d+$/;

/** Whether a variable's name marks it as a credential. */
export function isCredential(name: string): boolean {
  const words = wordsOf(name);
  return SECRET_WORD.test(words) && !HARMLESS.test(words);
}

export function namesSecretValue(name: string): boolean {
  return isCredential(name) && !POINTER.test(wordsOf(name));
}

/** The passwords of URLs and the authorization headers within a value. */
export function embeddedSecrets(value: string): string[] {
  if (!value.includes(":")) return [];
  // With no password, a long user name is a token.
  const passwords = Array.from(value.matchAll(URL_USER), ([, user = "", password]) =>
    user.length >= 20 && (password === undefined || password === "x-oauth-basic") ? user : password,
  );
  const headers = Array.from(value.matchAll(AUTHORIZATION), (match) => match[1]);
  return [...passwords, ...headers].filter((secret) => secret !== undefined);
}

/** Whether a value is so short or plain, as "postgres" is, that other text may well hold it. */
export function isGuessable(value: string): boolean {
  return /^(?:.{0,7}|[a-z]{0,11})$/is.test(value.trim());
}

/** The environment for agents and gates. `declared` are the workflow's `secrets`. */
export function withoutCredentials(env: Environment, declared: readonly string[] = []): Record<string, string> {
  const withheld = (name: string): boolean =>
    declared.includes(name) ||
    isCredential(name) ||
    // Without its proxy a child reaches nothing, so that one's password is only masked.
    (!/^(?:https?|all)_proxy$/i.test(name) && embeddedSecrets(env[name] ?? "").length > 0);
  const kept: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && !GIT_SETTING.test(name) && !withheld(name)) kept[name] = value;
  }
  if (kept.GIT_CONFIG_COUNT === undefined) return kept;
  // git refuses to run when its numbered settings have a gap.
  let count = 0;
  for (let index = 0; index < Number(env.GIT_CONFIG_COUNT); index++) {
    const names = [`GIT_CONFIG_KEY_${index}`, `GIT_CONFIG_VALUE_${index}`];
    const [key, value] = names.map((name) => env[name]);
    if (key === undefined || value === undefined) break;
    if (names.some(withheld)) continue;
    kept[`GIT_CONFIG_KEY_${count}`] = key;
    kept[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  kept.GIT_CONFIG_COUNT = String(count);
  return kept;
}

function wordsOf(name: string): string {
  return name.toUpperCase().replace(/[^A-Z\d]/g, "_");
}
