// Encrypted and signed values, each valid only in the place that it was made for, such as a key in Redis.
import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export class Envelopes {
  readonly #key: Buffer;

  constructor(private readonly secret: string) {
    this.#key = createHmac("sha256", secret).update("crew envelopes").digest();
  }

  /** `place` is the channel or key that will hold it. */
  wrap(place: string, value: unknown): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#key, nonce).setAAD(Buffer.from(place));
    const body = [cipher.update(JSON.stringify(value)), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...body]).toString("base64");
  }

  /** Undefined unless a holder of the key wrapped exactly this for exactly this place. */
  open<T>(place: string, text: unknown): T | undefined {
    try {
      const bytes = Buffer.from(typeof text === "string" ? text : "", "base64");
      const decipher = createDecipheriv(CIPHER, this.#key, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const body = [decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()];
      return JSON.parse(Buffer.concat(body).toString());
    } catch {
      return undefined;
    }
  }

  /** A name that only holders of the same key arrive at. */
  name(value: unknown): string {
    return createHmac("sha256", this.secret).update(JSON.stringify(value)).digest("hex").slice(0, 24);
  }
}

export function randomId(): string {
  return randomBytes(12).toString("hex");
}
