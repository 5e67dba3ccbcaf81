import { Console } from "./console.js";
import { Link, isTyping } from "./link.js";

const link = new Link("operator");
const panel = new Console(document.body, link, { isOverlay: false });
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || isTyping(event) || link.screen?.state !== "running") return;
  event.preventDefault();
  if (!event.repeat) link.act("switch");
});
link.onFrame = () => panel.draw();
