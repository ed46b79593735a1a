// Load this only for a request that takes a proxy: undici is large.
import { Agent, type Dispatcher, Pool, ProxyAgent } from "undici";
import { proxyFor } from "./choose.ts";

export { fetch, request } from "undici";

/** It chooses by origin, so a redirect takes its own route. `signal` cuts even a connection that is still being made. */
export function dispatcherFor(env: Record<string, string>, signal?: AbortSignal): Dispatcher {
  // undici hands these to the socket, which takes a signal, though its types do not say so.
  const connect: object = { signal };
  return new Agent({
    factory(origin) {
      const uri = proxyFor(new URL(origin), env);
      // Many proxies tunnel only to port 443, so plain http is handed over as it is.
      return uri ? new ProxyAgent({ uri, proxyTunnel: false, proxyTls: connect }) : new Pool(origin, { connect });
    },
  });
}
