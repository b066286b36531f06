// A request's newest response, whoever sent it.

import { call } from "../api.js";
import { element, fill } from "../dom.js";
import { empty, problem } from "../parts/notices.js";
import { SEND_KEYS } from "../shortcuts.js";
import { responsePane } from "./response.js";

// By item: this tab's newest send. Like a draft, it outlives the view.
const ownSends = new Map();

export class Outcome {
  #failure = element("div");
  #pane = element("div.stack");
  #remark = element("span.caution");
  view = element("div.outcome", this.#failure, this.#pane);

  #queue = Promise.resolve();
  #answer = null;
  #draft;

  constructor(draft) {
    this.#draft = draft;
  }

  /** The edit that the shown response answers, if this tab sent it. */
  get #sentEdit() {
    const sent = ownSends.get(this.#draft.item);
    return sent && sent.id === this.#answer?.id ? sent.edit : null;
  }

  /** Reads take turns, so that an older response never replaces a newer one. */
  load() {
    const read = async () => {
      const shown = this.#answer?.id;
      const answer = await call("response newest", { item: this.#draft.item, shown });
      // Where History cannot be read, the response of this view's own send stays.
      if (answer.id || !this.#sentEdit) this.#show(answer);
    };
    return (this.#queue = this.#queue.then(read).catch((error) => this.#fail(error)));
  }

  async follow(sending, edit) {
    const before = this.#answer?.id;
    this.forgetFailure();
    this.view.ariaBusy = true;
    try {
      const answer = await sending;
      await this.#queue;
      ownSends.set(this.#draft.item, { id: answer.id, edit: JSON.stringify(edit) });
      this.#show(answer);
      this.load();
    } catch (error) {
      await this.load();
      if (this.#answer?.id === before || !this.#answer?.exchange?.error) this.#fail(error);
    }
    this.view.ariaBusy = false;
  }

  forgetFailure() {
    fill(this.#failure);
  }

  /** Says so if the response answers something other than what the editors hold. */
  showEdit() {
    const [draft, asSaved] = [this.#draft, this.#answer?.asSaved !== false];
    const isOfEdit = draft.isEdited && this.#sentEdit === JSON.stringify(draft.edit());
    const other = draft.isEdited || !asSaved ? "Not of the request as it is now" : null;
    fill(this.#remark, isOfEdit ? "Of the unsaved edit" : other);
  }

  #fail(error) {
    fill(this.#failure, problem(error));
  }

  #show(answer) {
    const old = this.#answer;
    const isSame = answer.id === old?.id;
    const gist = (each) => JSON.stringify([each.id, each.assertions, each.notes, each.failedSince]);
    this.#answer = { ...answer, exchange: answer.exchange ?? (isSame ? old?.exchange : null) };
    this.showEdit();
    if (old && gist(old) === gist(answer)) return;
    if (!isSame) this.forgetFailure();
    const advice = element("p", `Choose Send, or press ${SEND_KEYS.replace(" ", "+")}.`);
    const pane = answer.id && responsePane(this.#answer, this.#draft, this.#remark);
    fill(this.#pane, pane || element("div.stack.unsent", empty("Not sent yet", advice)));
  }
}
