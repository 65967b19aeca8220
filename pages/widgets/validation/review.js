// One highlighted item, and one key for each verdict.

const VERDICTS = {
  correct: ["1", "Correct"],
  not_csi: ["2", "Not a CSI"],
  wrong_span: ["3", "Wrong span"],
  unsure: ["4", "Unsure"],
};
const RATINGS = { cliche: ["Cliché?", "Q", "W"], fits: ["Fits here?", "A", "S"] };

class Review extends Desk {
  reset() {
    this.wide = false;
  }

  keys() {
    const keys = { u: () => this.undo(), backspace: () => this.undo() };
    if (!this.card) return keys;
    for (const verdict of this.data.choices) keys[VERDICTS[verdict][0]] = () => this.judge(verdict);
    for (const [name, [, yes, no]] of this.ratings()) {
      keys[yes.toLowerCase()] = () => this.rate(name, true);
      keys[no.toLowerCase()] = () => this.rate(name, false);
    }
    const escape = () => this.select(null);
    return { ...keys, escape, m: () => this.widen(), n: () => this.note.focus() };
  }

  ratings() {
    return this.data.ratings ? Object.entries(RATINGS) : [];
  }

  undo() {
    this.reopenLast();
  }

  judge(verdict) {
    if (verdict !== "wrong_span") this.answer.spans = [];
    const surface = cut(this.card, this.card.start, this.card.end);
    this.finish(verdict, `Saved: ${surface} · ${VERDICTS[verdict][1]}`);
  }

  rate(name, value) {
    this.answer[name] = this.answer[name] === value ? null : value;
    this.render();
  }

  widen() {
    this.wide = !this.wide;
    this.render();
  }

  select(span) {
    const { start, end, category } = this.card;
    const fixes = span && span.start < end && start < span.end && (span.start !== start || span.end !== end);
    const fixable = fixes && this.data.choices.includes("wrong_span");
    this.answer.spans = fixable ? [{ ...span, category: category || "concept" }] : [];
    this.render();
  }

  body() {
    const { card, answer } = this;
    const [left, right] = card.sentence;
    const limit = card.context_start + [...card.context].length;
    this.from = this.wide ? card.context_start : left;
    this.text = el(
      "p",
      "text",
      el("span", "around", cut(card, this.from, left)),
      cut(card, left, card.start),
      el("mark", "", cut(card, card.start, card.end)),
      cut(card, card.end, right),
      el("span", "around", cut(card, right, this.wide ? limit : right)),
    );
    this.text.dir = "auto";
    const fixed = (spans) => spans.map((span) => ` → ${cut(card, span.start, span.end)}`).join("");
    const question = card.mentions
      ? `Is this term culture-specific? Your verdict covers every mention: ${card.mentions.toLocaleString()} in this study.`
      : "Is the highlighted text a culture-specific item (CSI)?";
    const verdicts = this.data.choices.map((verdict) => {
      const [key, label] = VERDICTS[verdict];
      const fix = verdict === "wrong_span" ? fixed(answer.spans) : "";
      const node = button(label + fix, key, () => this.judge(verdict));
      node.className = verdict;
      return node;
    });
    const ratings = this.ratings().map(([name, [label, yes, no]]) =>
      el(
        "span",
        "row rating",
        label,
        button("Yes", yes, () => this.rate(name, true), answer[name] === true),
        button("No", no, () => this.rate(name, false), answer[name] === false),
      ),
    );
    const more = button(this.wide ? "Less context" : "More context", "M", () => this.widen());
    return [
      el("div", `card review ${this.wide ? "wide" : ""}`, el("div", "row top", el("small", "", question), more), this.text),
      this.others((other) => VERDICTS[other.verdict][1] + fixed(other.spans)),
      el("div", "row verdicts", ...verdicts),
      el("div", "row extras", ...ratings, this.noteField()),
    ];
  }
}

export default (component) => mount(Review, component);
