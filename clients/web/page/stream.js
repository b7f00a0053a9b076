// A player's frames, sent to a session, with figures of how it is going.
import { figures } from "./ui.js";

/** @template Answer */
export class Stream {
  /** @param {import("./view.js").View} view @param {import("./player.js").Player} player */
  constructor(view, player) {
    this.player = player;
    /** @type {Promise<import("./sightd.js").Session<Answer>> | null} */
    this.opening = null;
    /** @type {import("./sightd.js").Session<Answer> | null} */
    this.session = null;
    this.figures = figures("Answered", "Dropped", "Round trip");
    this.answered = this.milliseconds = 0;
    view.cleanups.push(() => this.close());
  }

  /** Resolves to the session, or to null if it was closed meanwhile. */
  async open(opening) {
    this.close();
    this.opening = opening;
    const session = await opening.catch((error) => {
      if (this.opening === opening) this.opening = null;
      throw error;
    });
    return this.opening === opening ? (this.session = session) : null;
  }

  /** A session that cannot be deleted expires by itself. */
  close() {
    this.opening?.then((session) => session.close()).catch(() => {});
    this.opening = this.session = null;
    this.answered = this.milliseconds = 0;
    this.figures.show();
  }

  /** Null if the frame was dropped, or if the session was closed meanwhile. */
  async send(options = {}, droppable = this.player.source?.live) {
    const { session, player } = this, start = performance.now();
    if (!session) return null;
    const sent = droppable ? session.offer(() => player.grab(), options) : session.send(player.grab(), options);
    const answer = await sent.catch((error) => {
      if (session === this.session && error.code === "no_session") this.close();
      throw error;
    });
    if (!answer || session !== this.session) return null;
    this.milliseconds += (performance.now() - start - this.milliseconds) / Math.min(++this.answered, 20);
    this.figures.show(this.answered, session.dropped, `${this.milliseconds.toFixed(0)} ms`);
    return answer;
  }
}
