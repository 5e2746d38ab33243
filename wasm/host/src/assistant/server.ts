import type { Link } from "../link.ts";
import type { Json } from "../receipt.ts";
import { ownTimer } from "../timer.ts";

/** A refusal by the server, under its code, or UNREACHABLE, NO_TOKEN or NO_SERVER. */
export class AssistantError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export interface ServerEvent {
  type: string;
  step?: string;
  data?: Json;
  value?: Json;
}

interface Request {
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** How long a request other than a stream may take. */
const patienceMs = 30_000;
/** The server sends something on a stream every 10 s, so one that is silent for this long is dead. */
const silenceMs = 35_000;

/** Calls the server as the page's user. */
export class Server {
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  url(path: string): string {
    return new URL((this.#link.options.server ?? "").replace(/\/+$/, "") + path, location.href).href;
  }

  async call<T>(method: string, path: string, request: Request = {}): Promise<T> {
    const response = await this.#send(method, path, { signal: AbortSignal.timeout(patienceMs), ...request });
    return response.status === 204 ? (undefined as T) : response.json();
  }

  async list<T>(path: string): Promise<T[]> {
    return (await this.call<{ value: T[] }>("GET", path)).value;
  }

  /** Hands over a stream's events until it ends. EventSource cannot send a token. */
  async follow(path: string, signal: AbortSignal, hear: (event: ServerEvent) => void): Promise<void> {
    const silence = new AbortController();
    let timer = ownTimer(() => silence.abort(), silenceMs);
    try {
      const { body } = await this.#send("GET", path, { signal: AbortSignal.any([signal, silence.signal]) });
      const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
      let unfinished = "";
      for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
        clearTimeout(timer);
        timer = ownTimer(() => silence.abort(), silenceMs);
        const lines = (unfinished + chunk.value).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines) if (line.startsWith("data: ")) hear(JSON.parse(line.slice(6)));
      }
    } finally {
      clearTimeout(timer);
    }
  }

  async #send(method: string, path: string, request: Request, fresh = false): Promise<Response> {
    const { options, token, fetch } = this.#link;
    if (!options.server) throw new AssistantError("NO_SERVER", "createStepwell was given no server");
    const secret = await token(fresh).catch((error: unknown) => {
      throw new AssistantError("NO_TOKEN", `the app gave no page token (${error})`);
    });
    const response = await fetch(this.url(path), {
      method,
      signal: request.signal,
      body: request.body && JSON.stringify(request.body),
      headers: { Authorization: `Bearer ${secret}`, "Content-Type": "application/json", ...request.headers },
    }).catch((error: unknown) => {
      throw new AssistantError("UNREACHABLE", `${this.url("")} could not be reached (${error})`);
    });
    if (response.ok) return response;
    if (response.status === 401 && !fresh) return this.#send(method, path, request, true);
    // A proxy that stands in for the server does not answer in its format.
    const { code, detail, errors } = await response.json().catch(() => ({}));
    const causes = (errors ?? []).map(({ path, message }: Record<string, string>) => `: ${path} ${message}`);
    throw new AssistantError(code ?? "UNREACHABLE", (detail ?? `the server answered ${response.status}`) + causes);
  }
}

/** Unlike crypto.randomUUID, this also works on a page that is not served over HTTPS. */
export const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (n) => n.toString(36)).join("");
