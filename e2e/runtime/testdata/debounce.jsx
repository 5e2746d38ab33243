// Fields that hand on their value after a timer, each in the way of one library.

import { QueryClient, QueryClientProvider, useQuery } from "@tanstack/react-query";
import { debounce } from "lodash-es";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { debounceTime, Subject } from "rxjs";
import { StepwellProvider, useAction } from "stepwell/react";
import { createStepwell } from "/stepwell.js";

const sw = createStepwell({ approve: () => true, assistant: { open: true }, ...window.options });
const app = { draft: "old", saved: null, lookUp: false };

/** Runs the steps and then the save. */
function saveAfter(...steps) {
  sw.flow({ id: "enter", steps: [...steps, { action: "save" }] });
  return sw.execute("enter");
}
Object.assign(window, { sw, app, saveAfter, type: (action, text = "new") => ({ action, args: { text } }) });

const echo = async (text) => (await fetch(`/echo?text=${text}`)).text();

async function handOn(text) {
  app.draft = app.lookUp ? await echo(text) : text;
}

const typed = new Subject();
typed.pipe(debounceTime(150)).subscribe(handOn);

function Field({ id, onText, debounce }) {
  return <input ref={useAction({ id, debounce })} aria-label={id} onChange={(event) => onText(event.target.value)} />;
}

function Button({ id, onClick }) {
  return (
    <button ref={useAction({ id })} type="button" onClick={onClick}>
      {id}
    </button>
  );
}

function EffectField() {
  const [text, setText] = useState(null);
  useEffect(() => {
    const timer = text && setTimeout(handOn, 150, text);
    return () => clearTimeout(timer);
  }, [text]);
  return <Field id="effect" onText={setText} />;
}

/** React Query has a timer between each request and the next. */
function QueryField() {
  const [text, setText] = useState(null);
  const useEcho = (n, given) => useQuery({ queryKey: [n, given], queryFn: () => echo(given), enabled: !!given }).data;
  const last = useEcho(3, useEcho(2, useEcho(1, text)));
  useEffect(() => void (last && handOn(last)), [last]);
  return <Field id="query" onText={setText} />;
}

/** Its debounce starts as it appears, so typing sets no timer. */
function Editor() {
  const [text, setText] = useState("old");
  const [later] = useState(() => debounce(handOn, 800));
  useEffect(() => void later(text), [later, text]);
  return <Field id="editor" onText={setText} />;
}

function Form() {
  const [editing, setEditing] = useState(window.editing);
  const tick = debounce((checked) => handOn(`${checked}`), 150);
  return (
    <main>
      <Field id="lodash" onText={debounce(handOn, 150)} />
      <Field id="twice" onText={debounce(debounce(handOn, 600), 600)} />
      <Field id="slow" onText={debounce(handOn, 1000)} debounce={1000} />
      <Field id="rxjs" onText={(text) => typed.next(text)} />
      <EffectField />
      <QueryField />
      <Field id="plain" onText={handOn} />
      <Field id="impatient" onText={handOn} debounce={0} />
      <input ref={useAction({ id: "box" })} type="checkbox" onChange={(event) => tick(event.target.checked)} />
      <Button id="open" onClick={() => setEditing(true)} />
      <Button id="open_late" onClick={() => setTimeout(setEditing, 100, true)} />
      {editing && <Editor />}
      <Button id="save" onClick={() => Object.assign(app, { saved: app.draft })} />
    </main>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <QueryClientProvider client={new QueryClient()}>
    <StepwellProvider stepwell={sw}>
      <Form />
    </StepwellProvider>
  </QueryClientProvider>,
);
