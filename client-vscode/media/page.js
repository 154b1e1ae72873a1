// Runs inside a page's webview. See src/pages.ts.
/* global acquireVsCodeApi, document, window */

const editor = acquireVsCodeApi();
const main = document.querySelector("main");
// VS Code drops a hidden tab's page, so what the person did to it is kept here.
const state = editor.getState() ?? { scroll: 0, open: {} };
const lineOf = (element) => Number(element.dataset.line);

function addCopyButton(block, words) {
  const text = block.textContent.replace(/\n$/, "");
  const button = Object.assign(document.createElement("button"), { textContent: words.copy });
  button.onclick = () => {
    editor.postMessage({ copy: text });
    button.textContent = words.copied;
  };
  button.onmouseleave = () => (button.textContent = words.copy);
  block.prepend(button);
}

function fold(heading) {
  const [section, summary] = [document.createElement("details"), document.createElement("summary")];
  heading.before(section);
  section.append(summary);
  summary.append(heading);
  while (section.nextSibling && section.nextSibling.nodeName !== "H2") section.append(section.nextSibling);
  section.open = state.open[heading.textContent];
  section.ontoggle = () => {
    state.open[heading.textContent] = section.open;
    editor.setState(state);
  };
}

window.addEventListener("message", ({ data }) => {
  main.innerHTML = data.html;
  const headings = [...main.querySelectorAll(":scope > h1, :scope > h2")];
  for (const block of main.querySelectorAll("pre")) addCopyButton(block, data);
  for (const heading of headings) if (data.folded.includes(lineOf(heading))) fold(heading);
  const target = headings.findLast((each) => lineOf(each) <= (data.line ?? -1));
  target?.classList.add("target");
  if (target) target.scrollIntoView();
  else window.scrollTo(0, state.scroll);
  editor.postMessage({ title: headings[0]?.textContent, arrived: Boolean(target) });
});
window.addEventListener("scroll", () => editor.setState(Object.assign(state, { scroll: window.scrollY })));
editor.postMessage({ ready: true });
