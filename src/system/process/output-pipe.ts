import { constants, openSync, readSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";

const buffer = Buffer.allocUnsafeSlow(65_536);
/** More than a pipe holds, so that only a writer that cannot be killed reaches it. */
const MAX_DRAIN_READS = 32;

/** The reading end of a FIFO that one command after another writes to. It never reaches its end. */
export class OutputPipe {
  listener: ((chunk: Buffer) => void) | undefined;
  private readonly fd: number;
  private readonly socket: Socket;

  constructor(path: string) {
    this.fd = openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
    const onread = { buffer, callback: (size: number): void => this.deliver(size) };
    this.socket = new Socket({ fd: this.fd, writable: false, onread } as SocketConstructorOpts);
    this.socket.on("error", () => {}).unref();
    this.socket.resume();
  }

  /** Once the writers are dead, all that they wrote is in the pipe: no end marker is needed, so none can be forged. */
  drain(): void {
    const traceLimit = Error.stackTraceLimit;
    try {
      for (let reads = 0; reads < MAX_DRAIN_READS && !this.socket.destroyed; reads++) {
        // An empty pipe is reported by an exception, whose stack trace would cost more than the read.
        Error.stackTraceLimit = 0;
        const size = readSync(this.fd, buffer, 0, buffer.length, null);
        Error.stackTraceLimit = traceLimit;
        this.deliver(size);
      }
    } catch {
      Error.stackTraceLimit = traceLimit;
    }
    this.listener = undefined;
  }

  close(): void {
    this.socket.destroy();
  }

  private deliver(size: number): void {
    if (size > 0) this.listener?.(Buffer.from(buffer.subarray(0, size)));
  }
}
