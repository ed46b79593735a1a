// Who may talk to the dashboard. Whoever gets past these can run commands as the user.
import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";

/** Any port, so that a tunnel may use another. A site that points its own name at 127.0.0.1 still sends that name. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

export const sameOriginOnly: MiddlewareHandler = async (c, next) => {
  const host = c.req.header("host") ?? "";
  const origin = c.req.header("origin");
  if (!LOOPBACK_HOST.test(host)) return c.json({ message: "the dashboard answers only under a loopback name" }, 403);
  if (origin !== undefined && origin !== `http://${host}`)
    return c.json({ message: "the dashboard answers only its own pages" }, 403);
  return next();
};

export function requireToken(token: string): MiddlewareHandler {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return async (c, next) => {
    const given = c.req.header("authorization")?.replace(/^Bearer /i, "") ?? c.req.query("token") ?? "";
    if (timingSafeEqual(hash(given), hash(token))) return next();
    const problem = { message: "the token is missing or wrong", hint: "open the address that crew ui printed" };
    return c.json(problem, 401, { "WWW-Authenticate": "Bearer" });
  };
}

export const strictHeaders: MiddlewareHandler = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: ["'none'"],
  },
});
