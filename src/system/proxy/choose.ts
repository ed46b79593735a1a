// Which proxy a request takes, by the variables that curl and git read.
import { UserError } from "../../model/errors.ts";

export function proxyFor({ protocol, hostname, port }: URL, env: Record<string, string>): string | undefined {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || "").trim();
  const name = protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = read(name);
  const host = hostname.replace(/^\[|\]$/g, "");
  const places = [`.${host}`, `.${hostname}`, `.${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  const covers = (entry: string): boolean =>
    entry === "*" || places.some((place) => place.endsWith(`.${entry.replace(/^\*?\./, "")}`));
  if (
    !given ||
    read("NO_PROXY")
      .toLowerCase()
      .match(/[^\s,]+/g)
      ?.some(covers)
  )
    return undefined;
  const proxy = given.includes("://") ? given : `http://${given}`;
  // The value may hold a password, so it is not shown.
  if (!/^https?:/i.test(proxy) || !URL.canParse(proxy))
    throw new UserError(`${name} is not an http or https URL; change it, or add the host to NO_PROXY`);
  return proxy;
}

export function namesProxy(env: Record<string, string>): boolean {
  return Boolean(env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY);
}
