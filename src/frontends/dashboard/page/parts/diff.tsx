import parseDiff from "parse-diff";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { plural } from "../../../../model/text.ts";
import type { ChangedFile, Patch } from "../../../../views/dashboard/protocol.ts";
import { useDocument, withQuery } from "../api.ts";
import { Await, Empty } from "./notes.tsx";
import { Paged } from "./paged.tsx";

const OPEN_FILES = 12;
const OPEN_LINES = 500;

interface Props {
  run: string;
  /** With these, one attempt's changes. */
  step?: string;
  job?: number;
  version?: string;
}

/** The changed files. A patch is fetched when its file is opened. */
export function Diff({ run, step, job, version }: Props): JSX.Element {
  const address = (path?: string): string => withQuery(`runs/${run}/changes`, { step, job, path });
  const sum = (files: ChangedFile[], side: "added" | "removed"): number =>
    files.reduce((total, file) => total + (file[side] ?? 0), 0);
  return (
    <Await loaded={useDocument<ChangedFile[]>(address(), version)}>
      {(files) =>
        files.length === 0 ? (
          <Empty>No file has changed.</Empty>
        ) : (
          <div class="stack">
            <div class="bar dim">
              {plural(files.length, "file")} <Counts added={sum(files, "added")} removed={sum(files, "removed")} />
            </div>
            <Paged items={files}>
              {(file, index) => (
                <FileDiff
                  key={file.path}
                  file={file}
                  early={index < OPEN_FILES}
                  address={address(file.path)}
                  version={version}
                />
              )}
            </Paged>
          </div>
        )
      }
    </Await>
  );
}

function FileDiff(props: { file: ChangedFile; early: boolean; address: string; version?: string }): JSX.Element {
  const { path, added, removed } = props.file;
  const [open, setOpen] = useState(props.early && (added ?? 0) + (removed ?? 0) <= OPEN_LINES);
  return (
    <details class="card" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span class="mono clip grow">{path}</span>
        <Counts added={added} removed={removed} />
      </summary>
      {open && <Hunks address={props.address} version={props.version} />}
    </details>
  );
}

function Counts({ added, removed }: Omit<ChangedFile, "path">): JSX.Element {
  if (added === null) return <span class="dim">binary or very large</span>;
  return (
    <span class="mono nowrap">
      <span class="ink good">+{added}</span> <span class="ink bad">−{removed}</span>
    </span>
  );
}

function Hunks({ address, version }: { address: string; version?: string }): JSX.Element {
  const loaded = useDocument<Patch>(address, version);
  const text = loaded.data?.text ?? "";
  const lines = useMemo(() => linesOf(text), [text]);
  return (
    <Await loaded={loaded}>
      {({ cut }) => (
        <div class="hunks">
          <Paged items={lines} size={OPEN_LINES}>
            {({ kind, before, after, content }, index) => (
              <div key={index} class={kind}>
                <i>{before}</i>
                <i>{after}</i>
                <span>{content}</span>
              </div>
            )}
          </Paged>
          {cut && <Empty>This patch is too long to show whole. crew diff prints all of it.</Empty>}
        </div>
      )}
    </Await>
  );
}

interface Line {
  kind: "head" | "normal" | "add" | "del";
  before?: number;
  after?: number;
  content: string;
}

function linesOf(patch: string): Line[] {
  const chunks = parseDiff(patch).flatMap((file) => file.chunks);
  // Git's own header says what became of a file that has no lines to show, and of any file's mode.
  const header = patch
    .split("\n", 4)
    .filter((line) => (chunks.length > 0 ? /^(old|new) mode/ : /^(?!diff |index )./).test(line));
  return [
    ...header.map((content): Line => ({ kind: "head", content })),
    ...chunks.flatMap(({ content, changes }): Line[] => [
      { kind: "head", content },
      ...changes.map((change) => ({
        kind: change.type,
        before: change.type === "normal" ? change.ln1 : change.type === "del" ? change.ln : undefined,
        after: change.type === "normal" ? change.ln2 : change.type === "add" ? change.ln : undefined,
        content: change.content,
      })),
    ]),
  ];
}
