package manual

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

const module = "github.com/stepwell-run/stepwell"

// tryTheDemo does what the README says: the order flow stops at a locked save, and resumes.
func (r *reader) tryTheDemo(script string) (stop func()) {
	r.Helper()
	r.export("STEPWELL_DATA=" + r.TempDir())
	printed, stop := r.serve(script, "Sign in")
	r.holds(printed, r.url()+"/demo/")
	tab := browser.Open(r, r.url()+"/demo/?save=0")
	tab.Click("#lock")
	for _, control := range []string{inPanel(".suggestion"), inPanel("[name=run]"), dialogButton("yes")} {
		tab.ClickElement(control)
	}
	tab.WaitUntil(inPanel(".resume"))
	tab.Click("#lock")
	tab.ClickElement(inPanel(".resume"))
	tab.ClickElement(dialogButton("yes"))
	tab.WaitUntil(`document.querySelector("#SO-1002 .note").textContent === "Leave at the side door"`)

	admin := r.admin()
	apitest.Eventually(r, "both receipts are stored", func() bool { return admin.Get("/api/receipts").Field("value.#.ok").Raw == "[true,false]" })
	tab.Close()
	return stop
}

func followReadme(r *reader) {
	bin := r.TempDir()
	r.dir = root
	r.export("GOBIN=" + bin)
	r.addToPath(bin)
	r.splitLines("make run")
	r.cannotRun("make test", "this test is part of it")
	r.sh("go install")
	r.sh("make dist")
	defer r.tryTheDemo(r.take("make run"))()

	tab := r.open("/", `<input id="note"><button id="save" onclick="document.title = note.value; note.remove()">Save</button>`, r.take("createStepwell")+keepReceipt)
	tab.ClickElement(dialogButton("yes"))
	tab.WaitUntil("window.receipt")
	r.wantJSON(tab, "[receipt.ok, document.title]", `[true,"Ring twice"]`)
}

func followInstall(r *reader) {
	r.cannotRun("docker build", "it needs a Docker engine")
	home := r.TempDir()
	r.standIn("~/", home+"/")
	followArchive(r, home)

	r.export("XDG_DATA_HOME=" + home + "/.local/share")
	r.sh("completion bash")
	agenttest.Equal(r, r.pressTab("", "stepwell token create --role op"), "[stepwell token create --role operator]")

	r.standIn("/path/to/stepwell/dist", r.dir)
	r.write("package.json", "{}")
	r.run("export npm_config_offline=true npm_config_audit=false\n" + r.take("npm install"))
	r.run("cat node_modules/stepwell/dist/THIRD_PARTY_LICENSES", "\nmarkdown-it ", "The Go Authors")

	followGoInstall(r)
}

func followArchive(r *reader, home string) {
	check(r, os.CopyFS(r.dir, os.DirFS(filepath.Join(root, "dist"))))
	r.addToPath(home + "/.local/bin")
	version := strings.TrimSpace(r.run(filepath.Join(root, "scripts/version")))
	r.sh("sha256sum", ".tar.gz: OK", ".tgz: OK", "stepwell "+version+" (")
	r.tryTheDemo("stepwell serve --demo")()

	unpacked := home + "/.local/stepwell"
	r.run(fmt.Sprintf("cd %q; ls LICENSE completions/{stepwell.bash,_stepwell,stepwell.fish} docs/start.md; ./stepwell validate flows/examples examples/nightly-refunds", unpacked))
	licenses, err := os.ReadFile(unpacked + "/THIRD_PARTY_LICENSES")
	check(r, err)
	program, err := buildinfo.ReadFile(unpacked + "/stepwell")
	check(r, err)
	included := []string{"react-dom", "htmx.org", "@codemirror/view", "@xyflow/react", "@dagrejs/dagre", "markdown-it"}
	for _, linked := range program.Deps {
		included = append(included, linked.Path)
	}
	for _, name := range included {
		if !strings.Contains(string(licenses), "=\n"+name+" ") {
			r.Errorf("the archive lacks the licence of %s", name)
		}
	}
}

// followGoInstall installs from a repository that holds the checkout as it is now.
// It shares the module cache, so that no dependency is compiled again, and takes
// its own entries out afterwards.
func followGoInstall(r *reader) {
	repository, bin := r.TempDir(), r.TempDir()
	r.export("GOBIN="+bin, "GIT_CONFIG_GLOBAL="+filepath.Join(r.dir, "gitconfig"), "GIT_ALLOW_PROTOCOL=file")
	r.addToPath(bin)
	r.run(fmt.Sprintf(`(export GIT_DIR=%q; git init -q --bare -b main; cd %q
		git --work-tree . add -A; git --work-tree . -c user.name=Test -c user.email=test@example.com commit -qm Snapshot)`, repository, root))
	commit := strings.TrimSpace(r.run(fmt.Sprintf("git -C %q rev-parse --short=12 main", repository)))
	defer r.run(fmt.Sprintf(`cd "$(go env GOMODCACHE)"; shopt -s nullglob
		for folder in %[1]s@*-%[2]s; do chmod -R u+w "$folder"; rm -r "$folder"; done
		rm -f cache/download/%[1]s/@v/*-%[2]s.*
		for clone in cache/vcs/*.info; do if grep -q %[1]s "$clone"; then rm -rf "${clone%%.info}"*; fi; done`, module, commit))

	r.standIn("/path/to/stepwell", repository)
	r.sh("GOPRIVATE")
	r.run("stepwell version", commit)
	r.tryTheDemo("stepwell serve --demo")()
}
