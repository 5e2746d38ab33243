package manual

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/internal/agenttest"
)

// A reader follows one page, with a folder and a shell of their own. A walk names
// each block by a mark: text that the block, or its fence's title, alone holds.
type reader struct {
	*testing.T
	unread []block
	dir    string
	env    []string
	// addr stands in for the server's usual address, and web for every host under example.com.
	addr string
	web  *site.Site
	// standIns are further pairs of a page's text and what replaces it.
	standIns []string
}

var ownSettings = regexp.MustCompile(`^(STEPWELL_|OPENAI_|ANTHROPIC_|PG)`)

func newReader(t *testing.T, path string) *reader {
	r := &reader{T: t, unread: readPage(t, path).blocks, dir: t.TempDir(), addr: freeAddr(t), web: site.New(t)}
	r.env = slices.DeleteFunc(os.Environ(), ownSettings.MatchString)
	r.export("STEPWELL_ADDR="+r.addr, "STEPWELL_URL="+r.url())
	if !*installing {
		r.addToPath(filepath.Dir(server.Binary(t)))
	}
	return r
}

func freeAddr(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (r *reader) url() string                { return "http://" + r.addr }
func (r *reader) export(variables ...string) { r.env = append(r.env, variables...) }
func (r *reader) standIn(pairs ...string)    { r.standIns = append(r.standIns, pairs...) }
func (r *reader) addToPath(folder string)    { r.export("PATH=" + folder + ":" + os.Getenv("PATH")) }

// startServer is for a page that takes a running server and an admin token for granted.
func (r *reader) startServer(args ...string) *server.Server {
	s := server.StartAt(r.T, server.Location{Data: filepath.Join(r.dir, "stepwell-data")}, nil, args...)
	r.addr = strings.TrimPrefix(s.URL, "http://")
	r.export("STEPWELL_URL="+s.URL, "STEPWELL_TOKEN="+s.Token)
	return s
}

func (r *reader) find(blocks []block, mark string) int {
	r.Helper()
	marked := func(b block) bool { return strings.Contains(b.info+"\n"+b.code, mark) }
	i := slices.IndexFunc(blocks, marked)
	if i < 0 || slices.ContainsFunc(blocks[i+1:], marked) {
		r.Fatalf("%q is not in exactly one block", mark)
	}
	return i
}

var exampleHost = regexp.MustCompile(`https://[a-z.]*example\.com`)

func (r *reader) localize(code string) string {
	pairs := append(slices.Clone(r.standIns), "127.0.0.1:8420", r.addr, "0.0.0.0:8420", r.addr)
	return exampleHost.ReplaceAllString(strings.NewReplacer(pairs...).Replace(code), r.web.URL)
}

// take returns a block's code, with its stand-ins, for the caller to run.
func (r *reader) take(mark string) string {
	r.Helper()
	i := r.find(r.unread, mark)
	code := r.unread[i].code
	r.unread = slices.Delete(r.unread, i, i+1)
	return r.localize(code)
}

// borrow is take for a block of another page, which this one builds on.
func (r *reader) borrow(path, mark string) string {
	r.Helper()
	blocks := readPage(r, path).blocks
	return r.localize(blocks[r.find(blocks, mark)].code)
}

// splitLines makes a block of each line of one whose commands do not follow from each other.
func (r *reader) splitLines(mark string) {
	r.Helper()
	i := r.find(r.unread, mark)
	whole := r.unread[i]
	r.unread = slices.Delete(r.unread, i, i+1)
	for line := range strings.Lines(whole.code) {
		r.unread = append(r.unread, block{whole.line, whole.info, line})
	}
}

func (r *reader) cannotRun(mark, reason string) {
	r.Helper()
	r.Logf("not run, because %s:\n%s", reason, r.take(mark))
}

// runElsewhere accounts for a block that a test file of another package reads, which it shows by the text proof.
func (r *reader) runElsewhere(mark, file, proof string) {
	r.Helper()
	r.take(mark)
	source, err := os.ReadFile(filepath.Join(root, file))
	check(r, err)
	if !strings.Contains(string(source), proof) {
		r.Errorf("%s no longer runs the block %s", file, mark)
	}
}

func (r *reader) write(name, text string) {
	check(r, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// save writes the block that has this title to a file of that name, and returns its code.
func (r *reader) save(title string) string {
	r.Helper()
	code := r.take(`title="` + title + `"`)
	r.write(title, code)
	return code
}

// copyIn gives the reader's folder one of the repository's, as a clone or the archive has it.
func (r *reader) copyIn(folder string) {
	check(r, os.CopyFS(filepath.Join(r.dir, folder), os.DirFS(filepath.Join(root, folder))))
}

func (r *reader) publish(documents ...string) {
	r.Helper()
	r.write("published.yaml", strings.Join(documents, "\n---\n"))
	r.run("stepwell apply --publish published.yaml")
}

// compare fails unless a JSON block is an excerpt of real.
func (r *reader) compare(mark, real string) {
	r.Helper()
	var shown, whole any
	check(r, json.Unmarshal([]byte(r.take(mark)), &shown))
	check(r, json.Unmarshal([]byte(real), &whole))
	if !isExcerpt(shown, whole) {
		r.Errorf("the block with %s is no excerpt of %s", mark, real)
	}
}

// isExcerpt lets fields and items be left out, a text end in "…", and times differ.
func isExcerpt(shown, whole any) bool {
	switch shown := shown.(type) {
	case map[string]any:
		fields, ok := whole.(map[string]any)
		for name, value := range shown {
			real, present := fields[name]
			ok = ok && present && (name == "ms" || isExcerpt(value, real))
		}
		return ok
	case []any:
		items, ok := whole.([]any)
		for _, value := range shown {
			ok = ok && slices.ContainsFunc(items, func(item any) bool { return isExcerpt(value, item) })
		}
		return ok
	case string:
		if start, cut := strings.CutSuffix(shown, "…"); cut {
			text, ok := whole.(string)
			return ok && strings.HasPrefix(text, start)
		}
	}
	return shown == whole
}

func (r *reader) holds(text string, parts ...string) {
	r.Helper()
	agenttest.Holds(r, text, parts...)
}
