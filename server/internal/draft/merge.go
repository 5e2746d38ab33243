package draft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/templates"
)

// Merge combines two people's changes to the JSON of one flow. Where both changed
// one value differently it reports a clash, and takes mine unless preferTheirs names its path.
func Merge(base, mine, theirs string, preferTheirs []string) (string, []templates.Clash) {
	m := merger{preferTheirs: preferTheirs}
	merged := m.value("", gjson.Parse(base), gjson.Parse(mine), gjson.Parse(theirs))
	return merged, m.clashes
}

type merger struct {
	preferTheirs []string
	clashes      []templates.Clash
}

// identities says what makes an item the same item, in lists whose order means nothing.
var identities = map[string]string{nodes: "[id]", edges: "[from,to]", "definition.pattern.handoffs": "[from,to]", "definition.params": "[name]"}

func (m *merger) value(path string, base, mine, theirs gjson.Result) string {
	switch {
	case same(mine.Raw, base.Raw):
		return theirs.Raw
	case same(theirs.Raw, base.Raw), same(mine.Raw, theirs.Raw), strings.HasPrefix(path, nodes) && strings.HasSuffix(path, "].position"):
		return mine.Raw
	case mine.IsObject() && theirs.IsObject():
		return "{" + strings.Join(m.members(path, "", base, mine, theirs), ",") + "}"
	case identities[path] != "":
		return listOf(m.members(path, identities[path], base, mine, theirs))
	}
	m.clashes = append(m.clashes, templates.Clash{Path: path, Mine: mine.Raw, Theirs: theirs.Raw})
	if slices.Contains(m.preferTheirs, path) {
		return theirs.Raw
	}
	return mine.Raw
}

// members merges the fields of objects or, given their identity, the items of lists.
func (m *merger) members(path, identity string, versions ...gjson.Result) (merged []string) {
	var order []string
	found := map[string]*[3]gjson.Result{}
	for v, version := range versions {
		version.ForEach(func(name, value gjson.Result) bool {
			key := name.Str
			if identity != "" {
				key = strings.Join(texts(value.Get(identity)), " → ")
			}
			for found[key] != nil && found[key][v].Exists() {
				key += "′" // two edges may join the same nodes
			}
			if found[key] == nil {
				order = append(order, key)
			}
			found[key] = cmp.Or(found[key], new([3]gjson.Result))
			found[key][v] = value
			return true
		})
	}
	for _, key := range order {
		at, label := flows.Join(path, key), encode(key)+":"
		if identity != "" {
			at, label = path+"["+key+"]", ""
		}
		if value := m.value(at, found[key][0], found[key][1], found[key][2]); value != "" {
			merged = append(merged, label+value)
		}
	}
	return merged
}
