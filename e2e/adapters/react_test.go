package adapters

import (
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
)

// openReact renders App in StrictMode, which mounts twice only in React's development
// build. show(props) renders it again, and traffic counts what the hooks tell the runtime.
func openReact(t *testing.T, components string) *browser.Tab {
	t.Helper()
	tab := browser.Open(t, site.New(t).Page("/", `<div id="app"></div>`, bundleForDevelopment(t, `
		import { StrictMode, Suspense, startTransition, use, useEffect, useRef, useState } from "react";
		import { flushSync } from "react-dom";
		import { createRoot } from "react-dom/client";
		import { createStepwell } from "/stepwell.js";
		import { StepwellProvider, useAction, useCheck, useFlow, usePageState, useRecord, useRegion } from "stepwell/react";
		const sw = window.sw = createStepwell({ approve: () => true });
		const traffic = window.traffic = { live: 0, told: 0 };
		const counted = (declare) => (value) => {
			const { update, dispose } = declare(value);
			traffic.live++, traffic.told++;
			return { update: (patch) => (traffic.told++, update(patch)), dispose: () => (traffic.live--, dispose()) };
		};
		const counting = { ...sw, action: counted(sw.action), record: counted(sw.record) };
		`+components+`
		const root = createRoot(document.getElementById("app"));
		const tree = (props) => <StrictMode><StepwellProvider stepwell={counting}><App {...props} /></StepwellProvider></StrictMode>;
		window.show = (props) => flushSync(() => root.render(tree(props)));
		window.showInTransition = (props) => startTransition(() => root.render(tree(props)));
		show({});`)))
	tab.WaitUntil("sw.ready")
	return tab
}

func TestStrictModeLeavesOneRegistrationWithTheNewestClosures(t *testing.T) {
	tab := openReact(t, `
		function Greeter({ name }) {
			useEffect(() => { window.mounts = (window.mounts ?? 0) + 1 }, []);
			useAction({ id: "greet", desc: "Greet", params: [{ name: "who", options: () => [name] }], run: () => name });
			usePageState("name", name);
		}
		const App = ({ name = "Ada", copy = 0, gone }) => !gone && <Greeter key={copy} name={name} />;`)
	want(t, tab, "[mounts, traffic.live]", "[2,1]")

	tab.Run(`show({ name: "Grace" })`)
	want(t, tab, `(await sw.execute("greet", { who: "Grace" })).data`, `"Grace"`)
	want(t, tab, "(await sw.describe()).state", `{"name":"Grace"}`)

	tab.Run(`show({ name: "Edith", copy: 1 })`) // a remount, as in a hot reload
	want(t, tab, `[traffic.live, (await sw.execute("greet", { who: "Edith" })).data]`, `[1,"Edith"]`)

	tab.Run(`show({ gone: true })`)
	want(t, tab, "[traffic.live, "+tools+", (await sw.describe()).state]", "[0,[],{}]")
}

func TestLateCleanupLeavesTheNewerComponentsAction(t *testing.T) {
	tab := openReact(t, `
		function Screen({ name }) { useAction({ id: "which", desc: "Which", run: () => name }) }
		const App = ({ screens = ["old"] }) => screens.map((name) => <Screen key={name} name={name} />);`)
	tab.Run(`show({ screens: ["old", "new"] })`)
	want(t, tab, `(await sw.execute("which")).data`, `"new"`)
	tab.Run(`show({ screens: ["new"] })`)
	want(t, tab, `(await sw.execute("which")).data`, `"new"`)
}

func TestRenderThatNeverCommitsDeclaresNothing(t *testing.T) {
	tab := openReact(t, `
		const never = new Promise(() => {});
		function Waiting() { window.attempted = true; use(never) }
		function App({ next }) {
			useAction({ id: "version", desc: "Version", run: () => (next ? "next" : "shown") });
			useAction(next && { id: "unborn", desc: "Unborn", run() {} });
			return <Suspense>{next && <Waiting />}</Suspense>;
		}`)
	tab.Run("showInTransition({ next: true })")
	tab.WaitUntil("window.attempted")
	want(t, tab, `[(await sw.execute("version")).data, `+tools+`]`, `["shown",["version"]]`)
}

func TestFieldThatDisappearsIsWithdrawn(t *testing.T) {
	tab := openReact(t, `
		function App({ action, record }) {
			useRecord({ id: "A", ...record });
			const button = useAction({ id: "save", desc: "Save", ...action });
			useAction({ id: "open@A", desc: "Open", run() {} });
			useFlow({ id: "both", desc: "Both", steps: [{ action: "open@A" }, { action: "save", timeout: 50 }] });
			return <button ref={button}>Save</button>;
		}`)
	tab.Run(`show({ action: { available: "locked", record: "B", kind: "danger" }, record: { label: "Ann", fields: { a: 1, b: 2 } } })`)
	wantFailure(t, execute(tab, "save", nil), page.ActionUnavailable, "locked")
	wantFailure(t, execute(tab, "both", nil), page.ActionUnavailable, "it shows B, not A")

	tab.Run(`show({ record: { fields: { a: 1 } } })`)
	if r := wantOK(t, execute(tab, "both", nil)); r.Kind != page.Write {
		t.Errorf("kind = %s after the danger was withdrawn", r.Kind)
	}
	want(t, tab, "(await sw.describe()).records", `[{"id":"A","fields":{"a":1}}]`)
}

func TestRefFollowsItsElement(t *testing.T) {
	tab := openReact(t, `
		function Late({ inner }) {
			const [shown, setShown] = useState(false);
			window.reveal = (value) => flushSync(() => setShown(value));
			return shown && <section ref={inner.region}><button ref={inner.button} onClick={() => (window.clicked = true)}>Go</button></section>;
		}
		function App() {
			const own = useRef(null);
			useAction({ id: "own", desc: "Own ref", element: own });
			const button = useAction({ id: "go", desc: "Go", timeout: 20 });
			const region = useRegion({ id: "side" });
			return <><input ref={own} /><Late inner={{ button, region }} /></>;
		}`)
	wantFailure(t, execute(tab, "go", nil), page.ActionUnavailable, "not in the page")
	tab.Run("reveal(true)")
	wantOK(t, execute(tab, "go", nil))
	wantOK(t, execute(tab, "own", map[string]string{"text": "hi"}))
	want(t, tab, `[clicked, document.querySelector("input").value, (await sw.describe()).regions]`, `[true,"hi",[{"id":"side"}]]`)
	tab.Run("reveal(false)")
	want(t, tab, "(await sw.describe()).regions ?? []", "[]")
}

func TestExpectOfAComponentThatItsActionUnmounts(t *testing.T) {
	tab := openReact(t, `
		function Editor({ saved, onSave, check }) {
			const checks = { named: "saved", stale: () => saved, unmounted: ({ unmounted }) => unmounted };
			const button = useAction({ id: "save", desc: "Save", expect: { check: checks[check], timeout: 300 }, result: () => "kept" });
			return <button ref={button} onClick={onSave}>Save</button>;
		}
		function Screen({ check }) {
			const [saved, setSaved] = useState(false);
			useCheck("saved", () => saved);
			return !saved && <Editor saved={saved} check={check} onSave={() => setSaved(true)} />;
		}
		const App = ({ check }) => check && <Screen key={check} check={check} />;`)
	for _, check := range []string{"named", "unmounted"} {
		tab.Run("show({ check: " + browser.Quote(check) + " })")
		want(t, tab, `sw.execute("save").then((r) => [r.ok, r.effect, r.data])`, `[true,"verified","kept"]`)
	}
	tab.Run(`show({ check: "stale" })`)
	wantFailure(t, execute(tab, "save", nil), page.ExpectationFailed, "useCheck")
}

func TestRenderingRowsAgainTellsTheRuntimeOnlyWhatChanged(t *testing.T) {
	tab := openReact(t, `
		function Row({ id, note, round }) {
			useRecord({ id, fields: { note, tags: ["a"] } });
			useAction({ id: "open@" + id, desc: "Open", params: [{ name: "why", optional: true, pattern: /x/ }], expect: { check: () => true }, run: () => round });
		}
		const App = ({ round = 0, edited }) => Array.from({ length: 500 }, (_, id) =>
			<Row key={id} id={id} round={round} note={id === edited ? "new" : ""} />);`)
	tab.Run("traffic.told = 0; show({ round: 1, edited: 7 })")
	want(t, tab, `[traffic.told, (await sw.execute("open@3")).data]`, "[1,1]")
	want(t, tab, `(await sw.describe({ search: "new" })).records.map(({ id }) => id)`, `["7"]`)
}
