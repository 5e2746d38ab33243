package adapters

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// root is the workspace, whose node_modules has the tools.
var root, _ = filepath.Abs("../..")

func command(t *testing.T, dir, input, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	var complaints bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, output, &complaints)
	}
	return string(output)
}

func tool(name string) string { return filepath.Join(root, "node_modules/.bin", name) }

// bundleForDevelopment keeps the frameworks' checks and warnings, and Vue's template compiler.
func bundleForDevelopment(t *testing.T, source string) string {
	t.Helper()
	return command(t, root, source, tool("esbuild"), "--bundle", "--format=esm", "--loader=jsx", "--jsx=automatic",
		"--external:/stepwell.js", "--alias:vue=vue/dist/vue.esm-browser.js")
}
