// Draws a text with its items highlighted. Text only ever becomes text nodes, never markup.

const PARAGRAPH_BREAK = /\r?\n[^\S\n]*\n\s*/;
const ARROWS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

// Lines cut at a fixed width are reflowed; verse, lists and headings keep their breaks.
function isHardWrapped(text) {
  const lines = text.trim().split("\n").slice(0, -1);
  const full = lines.filter((line) => line.length >= 50 && line.length <= 100);
  return full.length > lines.length / 2;
}

function highlight(text, item) {
  const mark = document.createElement("mark");
  mark.textContent = text;
  mark.title = item.verdict ? `${item.category} · ${item.verdict}` : item.category;
  if (item.verdict) mark.dataset.sign = item.verdict[0];
  mark.role = "button";
  mark.dataset.index = item.index;
  mark.style.setProperty("--colour", item.colour);
  return mark;
}

function paragraphs(text, items) {
  // Offsets count code points, and a JavaScript string counts UTF-16 units.
  const characters = Array.from(text);
  const slice = (start, end) => characters.slice(start, end).join("");
  const made = [document.createElement("p")];
  const write = (between) =>
    between.split(PARAGRAPH_BREAK).forEach((piece, position) => {
      if (position) made.push(document.createElement("p"));
      made.at(-1).append(piece);
    });
  let done = 0;
  for (const item of items.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (item.start < done) continue;
    write(slice(done, item.start));
    made.at(-1).append(highlight(slice(item.start, item.end), item));
    done = item.end;
  }
  write(slice(done));
  for (const paragraph of made) {
    paragraph.dir = "auto";
    paragraph.classList.toggle("reflowed", isHardWrapped(paragraph.textContent));
  }
  return made;
}

function reveal(box, mark) {
  const top = mark.offsetTop - box.scrollTop;
  if (top < 0 || top + mark.offsetHeight > box.clientHeight) {
    box.scrollTop = mark.offsetTop - box.clientHeight / 2;
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const box = parentElement.querySelector(".passage");
  box.style.maxHeight = data.height ? `${data.height}px` : "";

  // Drawing again only for new content keeps the focus and the scroll position.
  const content = JSON.stringify([data.text, data.items]);
  if (box.content !== content) {
    box.content = content;
    box.replaceChildren(...paragraphs(data.text, data.items));
    box.scrollTop = 0;
  }

  const marks = [...box.querySelectorAll("mark")];
  const show = (chosen) => {
    for (const mark of marks) {
      mark.ariaPressed = mark === chosen;
      // The passage is one tab stop, and the arrows move within it.
      mark.tabIndex = mark === (chosen ?? marks[0]) ? 0 : -1;
    }
    if (chosen) requestAnimationFrame(() => reveal(box, chosen));
  };
  const choose = (mark) => {
    show(mark);
    setTriggerValue("chosen", { index: Number(mark.dataset.index) });
  };
  show(marks.find((mark) => Number(mark.dataset.index) === data.selected));

  marks.forEach((mark, position) => {
    mark.onclick = () => choose(mark);
    mark.onkeydown = (event) => {
      if (event.key in ARROWS) marks[position + ARROWS[event.key]]?.focus();
      else if (event.key === "Enter" || event.key === " ") choose(mark);
      else return;
      event.preventDefault();
    };
  });
}
