// What Node calls a pipe is a socket, which Linux refuses to open as /dev/stdin, /dev/stdout or /dev/stderr. Node
// cannot make a real one, so a shell makes three, and they are opened through /proc while it waits.
import { spawn } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { hasProcfs } from "./procfs.ts";

export interface Pipes {
  /** The descriptors to give a child as its stdin, stdout and stderr. */
  theirs: number[];
  ours: [stdin: Socket, stdout: Socket, stderr: Socket];
}

const HOLD_PIPES = `exec 3<&0
  : | { : | { : | { read -r pid rest </proc/self/stat; echo "$pid"; read -r rest <&3; } 4<&0; } 5<&0; } 6<&0`;

/** Undefined on macOS, where Node's own will do. */
export async function openPipes(): Promise<Pipes | undefined> {
  if (!hasProcfs) return undefined;
  const holder = spawn("/bin/sh", ["-c", HOLD_PIPES], {
    cwd: "/",
    env: {},
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  const opened: number[] = [];
  try {
    const pid = await new Promise<number>((resolve, reject) => {
      holder.on("error", reject).on("close", () => reject(new Error("its pipes could not be made")));
      holder.stdout?.once("data", (line) => resolve(Number(String(line))));
    });
    const open = (fd: number, writable: boolean): number => {
      opened.push(openSync(`/proc/${pid}/fd/${fd}`, writable ? constants.O_WRONLY : constants.O_RDONLY));
      return opened.at(-1) as number;
    };
    const theirs = [open(4, false), open(5, true), open(6, true)];
    const ours = [open(4, true), open(5, false), open(6, false)];
    const sockets = ours.map((fd, index) => new Socket({ fd, writable: index === 0, readable: index > 0 }));
    return { theirs, ours: sockets as Pipes["ours"] };
  } catch (error) {
    for (const fd of opened) closeSync(fd);
    throw error;
  } finally {
    holder.stdin?.destroy();
  }
}
