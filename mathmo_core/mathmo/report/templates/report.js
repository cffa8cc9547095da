const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

async function draw(container, specs, onClick) {
  const holders = specs.map(() => make("div"));
  container.replaceChildren(...holders);
  for (const [index, spec] of specs.entries()) {
    const room = holders[index].clientWidth;
    // A square picture needs its plot, and not its whole frame, to have equal sides.
    const side = Math.min(room - 70, spec.height);
    const size = spec.usermeta?.square ? { width: side, height: side } : { width: room - 10, autosize: "fit-x" };
    const legend = { ...spec.config.legend, columns: Math.max(2, Math.floor(room / 160)) };
    const sized = { ...spec, ...size, config: { ...spec.config, legend } };
    const { view } = await vegaEmbed(holders[index], sized, { actions: false, renderer: "svg" });
    view.addEventListener("click", (_, item) => item?.datum?.id && onClick?.(item.datum.id));
  }
}

let chosen = data.opening;

function show(id) {
  const model = data.models[(chosen = id)];
  byId("model-id").textContent = id;
  byId("model-place").textContent = `${model.framework}, ${model.place}`;
  byId("model-explanation").textContent = model.explanation;
  byId("model-equations").replaceChildren(
    // The MathML is made by mathmo, which escapes every name in it. All else goes in as text.
    ...model.mathml.map((innerHTML) => make("div", { innerHTML, className: "typeset" })),
    ...model.lines.map((textContent) => make("div", { textContent })),
  );
  byId("model-scores").replaceChildren(...model.scores.map((cells) => {
    const row = make("tr");
    row.append(...cells.map((textContent, index) => make("td", { textContent, className: index ? "number" : "" })));
    return row;
  }));
  byId("model-settings").textContent = [
    model.parameters ? `Fitted parameters: ${model.parameters}.` : "",
    model.settings ? `Settings: ${model.settings}.` : "",
  ].join(" ");
  byId("model-code").textContent = Object.assign(data.sources[model.source]?.split("\n") ?? [], model.changes).join("\n");
  for (const row of document.querySelectorAll("tr[data-model]")) row.classList.toggle("chosen", row.dataset.model === id);
  return draw(byId("model-pictures"), model.pictures);
}

function visit(id) {
  show(id);
  byId("model").scrollIntoView({ behavior: "smooth" });
}

const drawFronts = () => draw(byId("fronts"), data.fronts[byId("view").selectedIndex], visit);

async function drawAll() {
  await Promise.all([draw(byId("search"), data.search), chosen && drawFronts(), chosen && show(chosen)]);
  document.body.dataset.ready = "yes";
}

for (const element of document.querySelectorAll("[data-model]")) {
  element.addEventListener("click", () => visit(element.dataset.model));
}
byId("view")?.addEventListener("change", drawFronts);
let width = innerWidth;
addEventListener("resize", () => width !== innerWidth && ((width = innerWidth), drawAll()));
drawAll();
