package manual

import (
	"bytes"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var root, _ = filepath.Abs("../..")

// pagePaths lists the repository's Markdown files, the README before docs/.
func pagePaths(t *testing.T) (paths []string) {
	check(t, fs.WalkDir(os.DirFS(root), ".", func(at string, entry fs.DirEntry, err error) error {
		switch name := path.Base(at); {
		case err != nil:
			return err
		case entry.IsDir() && at != "." && (name[0] == '.' || slices.Contains([]string{"node_modules", "dist", "testdata"}, name)):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			paths = append(paths, at)
		}
		return nil
	}))
	return paths
}

type page struct {
	blocks         []block
	links, anchors []string
}

type block struct {
	line       int
	info, code string
}

func readPage(t testing.TB, path string) (p page) {
	source, err := os.ReadFile(filepath.Join(root, path))
	check(t, err)
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	check(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.add(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return p
}

// notInAnchor is what GitHub drops from a heading to make its anchor.
var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *page) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		b := block{line: bytes.Count(source[:node.Lines().At(0).Start], []byte("\n")), code: string(node.Lines().Value(source))}
		if fenced, ok := node.(*ast.FencedCodeBlock); ok && fenced.Info != nil {
			b.info = string(fenced.Info.Value(source))
		}
		p.blocks = append(p.blocks, b)
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.Heading:
		words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
		p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
	}
}

func TestEveryLinkWithinTheRepositoryLeadsSomewhere(t *testing.T) {
	for _, from := range pagePaths(t) {
		for _, link := range readPage(t, from).links {
			u, err := url.Parse(link)
			check(t, err)
			if u.IsAbs() {
				continue
			}
			target := from
			if u.Path != "" {
				target = path.Join(path.Dir(from), u.Path)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", from, link)
			} else if u.Fragment != "" && !slices.Contains(readPage(t, target).anchors, u.Fragment) {
				t.Errorf("%s links to %s, which has no such heading", from, link)
			}
		}
	}
}

func TestTheReadmeListsEveryPageOfTheManual(t *testing.T) {
	links := readPage(t, "README.md").links
	for _, path := range pagePaths(t) {
		if strings.HasPrefix(path, "docs/") && !slices.Contains(links, path) {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}
