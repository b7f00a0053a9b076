// What every view is given: clients, a place for errors and for its curl commands, and a signal that it has closed.
import { curlBox, curlOf } from "./curl.js";
import { Client, SightdError } from "./sightd.js";
import { h } from "./ui.js";

export const SERVER = new URL("..", import.meta.url).href;

export class View {
  /** @param {string} key */
  constructor(key) {
    /** For the requests that only dress the page, and so are not shown as curl. */
    this.quiet = new Client(SERVER, { key, retries: 1 });
    this.api = new Client(SERVER, { key, retries: 1, onCall: (call) => this.showCall(call) });
    this.closed = false;
    /** @type {(() => unknown)[]} */
    this.cleanups = [];
    this.notice = h("p", { className: "notice", onclick: () => this.say("") });
    this.notice.setAttribute("role", "alert");
    this.curl = curlBox();
    /** @type {Map<string, import("./sightd.js").Call>} the latest request of each kind */
    this.calls = new Map();
    /** The file that curl should save a reply in, by the last segment of the route. */
    this.outputs = {};
    /** @type {unknown} the job whose failure the notice tells of */
    this.failed = null;
  }

  /** A session's frames differ only in their numbers, which are left out so that the text stays still. */
  showCall(call) {
    const kind = call.method === "PUT" ? "PUT" : new URL(call.url).pathname.split("/").pop() ?? "";
    if (call.method === "DELETE") return;
    if (call.method === "PUT") this.calls.clear();
    this.calls.set(kind, { ...call, url: call.url.replace(/[?&]frame=\d+$/, "") });
    this.showCommands();
  }

  showCommands() {
    const text = [...this.calls].map(([kind, call]) => curlOf(call, !!this.api.key, this.outputs[kind])).join("\n");
    if (this.curl.commands.textContent !== text) this.curl.commands.textContent = text;
  }

  /** Shows a command before any request has been made. */
  suggest(method, path, content = {}) {
    this.showCall({ method, url: this.api.url + path, ...content });
  }

  say(text) {
    this.notice.textContent = text;
  }

  /** Wraps a job so that its failure is shown until it, or anything that the user asks for, succeeds. */
  guarded(job, byUser = true) {
    return async (...values) => {
      if (byUser) this.say("");
      try {
        await job(...values);
        if (this.failed === job) this.say("");
        if (this.failed === job || byUser) this.failed = null;
        return true;
      } catch (error) {
        const needsKey = error instanceof SightdError && error.status === 401;
        this.say(needsKey ? "This server needs a valid API key. Enter it at the top." : Object(error).message);
        this.failed = job;
        return false;
      }
    };
  }

  /** The file itself if the browser can show it, and otherwise (TIFF, PGM) the server's PNG of it. */
  async displayable(file) {
    if (/^image\/(jpeg|png|webp|gif|bmp)$/.test(file.type)) return /** @type {Blob} */ (file);
    return /** @type {Blob} */ (await this.quiet.process(file, "", { format: "png" }));
  }

  close() {
    this.closed = true;
    for (const cleanup of this.cleanups) cleanup();
  }
}
