import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { StepwellProvider } from "stepwell/react";
import { change, useDesk } from "./desk.ts";
import { sw } from "./stepwell.ts";
import { Work } from "./work.tsx";
import "./app.css";

function Bar(): ReactNode {
  const locked = useDesk("locked");
  return (
    <header className="bar">
      <h1>Order desk</h1>
      <label className="switch">
        <input
          type="checkbox"
          id="lock"
          checked={locked}
          onChange={(event) => change({ locked: event.target.checked })}
        />
        Lock saving
      </label>
      <a href="../" target="_blank" rel="noreferrer">
        Console
      </a>
    </header>
  );
}

createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <StepwellProvider stepwell={sw}>
      <Bar />
      <main>
        <Work />
        <p className="hint">
          An agent sees one tool, <code>update_order_note</code>. Run it from the assistant. Then lock saving, run it
          again, unlock, and resume.
        </p>
      </main>
    </StepwellProvider>
  </StrictMode>,
);
