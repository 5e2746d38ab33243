package flows_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
)

func TestASchemaReadsNoFileAndNoURL(t *testing.T) {
	const valid = `{"type":"object"}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("%s was fetched", r.URL)
		_, _ = io.WriteString(w, valid)
	}))
	defer server.Close()
	t.Chdir(t.TempDir())
	path, _ := filepath.Abs("order.json")
	if err := os.WriteFile(path, []byte(valid), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, place := range []string{server.URL + "/order.json", "file://" + path, path, "order.json"} {
		for _, keyword := range []string{"$ref", "$dynamicRef", "$schema"} {
			got := flows.CheckSchema(fmt.Appendf(nil, `{%q:%q}`, keyword, place))
			if len(got) == 0 || keyword != "$schema" && !strings.Contains(got.Error(), "which is outside it; copy that schema into $defs") {
				t.Errorf("%s to %s gives %v", keyword, place, got)
			}
		}
	}
	inside := []byte(`{"$schema":"https://json-schema.org/draft/2020-12/schema","$ref":"#/$defs/order","$defs":{"order":{"required":["id"]}}}`)
	if got := flows.CheckValue(inside, []byte(`{}`)); got.Error() != "id: is required" {
		t.Errorf("a reference inside the schema gives %v", got)
	}
}
