import { Console } from "./console.js";
import { Link, isTyping } from "./link.js";

const link = new Link("operator");
const panel = new Console(document.body, link, { isOverlay: false });
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || isTyping(event) || link.screen?.state !== "running") return;
  if (event.target.closest(".emergency, [data-key=p], [data-key=b]")) return; // these can only stop the arm
  event.preventDefault();
  if (!event.repeat) link.act("switch");
});
link.onFrame = () => panel.draw();
