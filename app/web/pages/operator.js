import { Console } from "./console.js";
import { Link } from "./link.js";

const link = new Link("operator");
const panel = new Console(document.body, link, { isOverlay: false });
link.onFrame = () => panel.draw();
