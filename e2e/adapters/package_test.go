package adapters

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
)

// typedUse is wrong wherever it says so, which shows that the types are not "any".
const typedUse = `
	import { createStepwell, type Receipt } from "stepwell";
	import { stepwell } from "stepwell/html";
	import { useAction } from "stepwell/react";
	import * as vue from "stepwell/vue";
	import { createApp, h } from "vue";

	export const receipt: Promise<Receipt> = stepwell.execute("save");
	createApp({}).use(vue.stepwellPlugin, createStepwell());
	h("button", { ref: vue.useAction(() => ({ id: "save", expect: { check: ({ unmounted }) => unmounted } })) });
	useAction<{ sum: number }>({ id: "pay", run: ({ sum }) => sum.toFixed() });
	// @ts-expect-error
	useAction<{ sum: number }>({ id: "pay", run: ({ total }) => total });
	// @ts-expect-error
	vue.useAction({ id: "pay", kind: "risky" });
	// @ts-expect-error
	createStepwell({ webmcp: "no" });`

const renderOnServer = `
	import { createElement } from "react";
	import { renderToString } from "react-dom/server";
	import { createSSRApp, h } from "vue";
	import * as vueServer from "vue/server-renderer";
	import { createStepwell } from "stepwell";
	import { showOverlay } from "stepwell/overlay";
	import * as react from "stepwell/react";
	import * as vue from "stepwell/vue";

	const sw = createStepwell();
	let declared = 0;
	const stepwell = { ...sw, action: (action) => (declared++, sw.action(action)) };
	showOverlay(sw)();
	const Save = () => createElement("button", { ref: react.useAction({ id: "save" }) }, "React");
	console.log(renderToString(createElement(react.StepwellProvider, { stepwell }, createElement(Save))));
	const app = createSSRApp({ setup() { const ref = vue.useAction({ id: "save" }); return () => h("button", { ref }, "Vue") } });
	console.log(await vueServer.renderToString(app.use(vue.stepwellPlugin, stepwell)));
	console.log(declared, (await sw.execute("save")).error.code);`

// newViteApp installs the packed package in an app that is made of the manual's listings.
// Its other packages are links to the workspace's, so nothing is downloaded.
func newViteApp(t *testing.T) string {
	t.Helper()
	app := t.TempDir()
	for name, text := range map[string]string{
		"package.json": `{"private": true, "type": "module"}`,
		"index.html":   `<!doctype html><link rel="icon" href="data:,"><div id="root"></div><script type="module" src="/src/main.tsx"></script>`,
		"tsconfig.json": `{"include": ["src"], "compilerOptions": {"strict": true, "noEmit": true, "jsx": "react-jsx", "target": "es2022",
			"module": "esnext", "moduleResolution": "bundler", "allowImportingTsExtensions": true, "types": ["vite/client"]}}`,
		"src/main.tsx": listing(t, "src/main.tsx"),
		"src/App.tsx":  listing(t, "src/App.tsx"),
		"src/typed.ts": typedUse,
	} {
		path := filepath.Join(app, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(text), 0o644))
	}
	tarball := command(t, root, "", "npm", "pack", "./wasm/host", "--silent", "--pack-destination", app)
	command(t, app, "", "npm", "install", "--offline", "--no-audit", "./"+strings.TrimSpace(tarball))
	for _, name := range []string{"react", "react-dom", "vue", "vite", "@types"} {
		check(t, os.Symlink(filepath.Join(root, "node_modules", name), filepath.Join(app, "node_modules", name)))
	}
	return app
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPackageInANewViteApp(t *testing.T) {
	app := newViteApp(t)
	runFlow := func(t *testing.T, args ...string) *browser.Tab {
		vite := exec.Command(tool("vite"), append(args, "--host", "127.0.0.1", "--port", "0")...)
		vite.Dir, vite.Env = app, append(os.Environ(), "NO_COLOR=1")
		tab := browser.Open(t, start(t, vite))
		tab.Click("#try")
		tab.ClickElement(approval)
		tab.WaitText("3 steps done")
		want(t, tab, `document.querySelector("h1").textContent`, `"Call before delivery"`)
		wantNoComplaints(t, tab)
		return tab
	}

	t.Run("development", func(t *testing.T) {
		runFlow(t, "dev").WaitUntil(overlay(".toggle"))
	})
	t.Run("production", func(t *testing.T) {
		command(t, app, "", tool("vite"), "build", "--base", "/shop/")
		want(t, runFlow(t, "preview", "--base", "/shop/"), `document.querySelector("[data-stepwell-ui=overlay]")`, "null")
	})
	t.Run("types", func(t *testing.T) {
		command(t, app, "", tool("tsc"))
	})
	t.Run("server rendering", func(t *testing.T) {
		got := command(t, app, renderOnServer, "node", "--input-type=module")
		if got != "<button>React</button>\n<button>Vue</button>\n0 RUNTIME_UNAVAILABLE\n" {
			t.Errorf("the server rendered:\n%s", got)
		}
	})
	t.Run("contents", func(t *testing.T) {
		for name, words := range map[string]string{"LICENSE": "Apache License", "README.md": "createStepwell", "dist/react.js": `"use client"`} {
			text, err := os.ReadFile(filepath.Join(app, "node_modules/stepwell", name))
			if !strings.Contains(string(text), words) {
				t.Errorf("%s lacks %q (%v)", name, words, err)
			}
		}
	})
}
