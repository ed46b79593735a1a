import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A loopback server that keeps what it is sent. `answer(response, count)` replies; by default with 200. */
export async function receiver(answer = (response) => response.end()) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    requests.push({ path: request.url, headers: request.headers, text });
    answer(response, requests.length);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const bodies = (path) => requests.filter((each) => each.path === path).map(({ text }) => JSON.parse(text));
  return { url: `http://127.0.0.1:${server.address().port}`, requests, bodies };
}
