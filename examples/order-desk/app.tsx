import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { change, useDesk } from "./desk.ts";
import { Editor } from "./editor.tsx";
import { Orders } from "./orders.tsx";
import { Panel } from "./panel.tsx";
import "./app.css";

function Bar(): ReactNode {
  const { locked } = useDesk();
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

function OpenEditor(): ReactNode {
  const { editingId } = useDesk();
  return editingId && <Editor orderId={editingId} />;
}

createRoot(document.getElementById("app") as HTMLElement).render(
  <StrictMode>
    <Bar />
    <main>
      <div className="work">
        <Orders />
        <OpenEditor />
      </div>
      <Panel />
    </main>
  </StrictMode>,
);
