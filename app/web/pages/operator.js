import { Console } from "./console.js";
import { isInField, shortcut } from "./keys.js";
import { Link } from "./link.js";

const link = new Link("operator");
const panel = new Console(document.body, link, { isOverlay: false });
addEventListener("keydown", (event) => {
  if (shortcut(event) === "2") link.ask("SecondSwitch");
  const isForField = isInField(event) && !event.target.matches("select");
  if (event.key !== "Enter" || isForField || link.screen?.state !== "running") return;
  if (event.target.closest(".emergency, [data-key=p], [data-key=b]")) return; // these can only stop the arm
  event.preventDefault();
  if (!event.repeat) link.ask("Switch");
}, { capture: true });
link.onFrame = () => panel.draw();
