import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, UserError } from "../../../model/errors.ts";
import type { Site } from "../../../service/site.ts";
import { createApp } from "./app.ts";

const HOST = "127.0.0.1";
/** The same port each time lets a browser keep its theme, and an open tab find a restarted server. */
const USUAL_PORT = 2739;

export interface Dashboard {
  url: string;
  port: number;
  token: string;
  /** Stops answering. A merge stops unless it is already moving the user's files, and runs go on by themselves. */
  close(): void;
}

export async function serveDashboard(site: Site, wanted: number | undefined): Promise<Dashboard> {
  const token = randomBytes(24).toString("base64url");
  const closing = new AbortController();
  const server = createServer(
    getRequestListener(createApp(site, token, closing.signal).fetch, { overrideGlobalObjects: false }),
  );
  const listen = (port: number): Promise<unknown> => once(server.listen(port, HOST), "listening");
  try {
    await (wanted === undefined ? listen(USUAL_PORT).catch(() => listen(0)) : listen(wanted));
  } catch (error) {
    throw new UserError(
      `cannot serve the dashboard: ${messageOf(error)}`,
      "leave out --port, and crew finds a free one",
    );
  }
  const { address, port } = server.address() as AddressInfo;
  const close = (): void => {
    closing.abort();
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://${address}:${port}/?token=${token}`, port, token, close };
}
