import type { KnownBlock, PlainTextElement } from "@slack/types";
import { clip, inert } from "../../../model/text.ts";
import { joined } from "../../../views/text.ts";
import type { Notification } from "./happenings.ts";

/** Slack refuses a text object that is empty or longer than this. */
const MAX_TEXT = 3000;
const MAX_HEADER = 150;

/** The body for an incoming webhook. Nothing in it is markup, so no text can ping anyone or pose as a link. */
export function slackMessage({ title, text, next, run, scripted }: Notification): object {
  const sections = [text, next.join("\n")].filter((each) => each.trim());
  const blocks: KnownBlock[] = [
    { type: "header", text: plain(title, MAX_HEADER) },
    ...sections.map((each): KnownBlock => ({ type: "section", text: plain(each, MAX_TEXT) })),
    { type: "context", elements: [plain(joined([`Run ${run}`, scripted && "scripted"]), MAX_TEXT)] },
  ];
  // `text` is what a phone's banner shows.
  return { text: escaped(`${title} (${run})`), mrkdwn: false, unfurl_links: false, unfurl_media: false, blocks };
}

function plain(text: string, max: number): PlainTextElement {
  return { type: "plain_text", text: clip(escaped(text), max).replace(/&\w*…$/, "…"), emoji: false };
}

/** Slack's three control characters. Compatible chats also ping on a bare @channel, which the joiner breaks up. */
function escaped(text: string): string {
  return inert(text)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replace(/@(?=(?:channel|here|everyone|all)\b)/gi, "@\u2060");
}
