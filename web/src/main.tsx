import { render } from "preact";
import { OfflineApp } from "./shell/offline_app";
import { ServedApp } from "./shell/served_app";
import { startTheme } from "./shell/theme";
import "./style/themes.css";
import "./style/base.css";
import "./style/controls.css";
import "./style/tables.css";
import "./style/parts.css";
import "./style/adaptations.css";
import "./style/check.css";
import "./style/history.css";
import "./style/run.css";
import "./style/graph.css";
import "./style/commit.css";
import "./style/settings.css";

const embedded = [...document.querySelectorAll<HTMLElement>("script[data-source]")];

startTheme();
render(
  embedded.length > 0 ? <OfflineApp inputs={embedded} /> : <ServedApp />,
  document.getElementById("app")!,
);
