package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

// idsOnAllPages follows a list two items at a time.
func idsOnAllPages(c apitest.Client, path string) string {
	var ids []string
	for path += "&limit=2"; path != ""; {
		list := c.Get(path)
		for _, id := range list.Field("value.#.id").Array() {
			ids = append(ids, id.String())
		}
		path = list.Field("nextLink").String()
	}
	return strings.Join(ids, " ")
}

func TestReceiptsAndPagesAreFilteredAndKeptToTheirUser(t *testing.T) {
	s := nodetest.Start(t)
	var tokens []string
	for i, who := range [][3]string{{"shop", "", "ada"}, {"shop", "", "bob"}, {"shop", "acme", "ada"}, {"bank", "", "ada"}} {
		s.PutApp(who[0], tabtest.Origin)
		token := s.Do(http.MethodPost, "/api/apps/"+who[0]+"/page-tokens", map[string]string{"tenant": who[1], "user": who[2]}).Field("token").String()
		tab := tabtest.Connect(t, s.URL, who[0], token, fmt.Sprint("tab", i))
		tab.Deliver(page.Receipt{ID: fmt.Sprint("open", i), Action: "open@7", OK: true})
		tab.Deliver(page.Receipt{ID: fmt.Sprint("save", i), Action: "save"})
		tokens = append(tokens, token)
	}
	ada := s.As(tokens[0])
	for _, c := range []struct {
		caller     apitest.Client
		path, want string
	}{
		{s.Client, "/api/receipts?", "save3 open3 save2 open2 save1 open1 save0 open0"},
		{s.Client, "/api/receipts?app=shop&outcome=failed", "save2 save1 save0"},
		{s.Client, "/api/receipts?user=ada&action=open", "open3 open2 open0"},
		{s.Client, "/api/receipts?tenant=acme&outcome=ok", "open2"},
		{s.Client, "/api/receipts?app=none", ""},
		{s.Client, "/api/pages?app=shop", "tab2 tab1 tab0"},
		{ada, "/api/receipts?", "save0 open0"},
		{ada, "/api/receipts?user=bob", ""},
		{ada, "/api/receipts?tenant=acme", ""},
		{ada, "/api/pages?", "tab0"},
		{ada, "/api/pages?user=bob", ""},
	} {
		if got := idsOnAllPages(c.caller, c.path); got != c.want {
			t.Errorf("%s lists %q, want %q", c.path, got, c.want)
		}
	}
	ada.Get("/api/receipts/save0")
	for _, id := range []string{"save1", "save2", "save3"} {
		ada.Do(http.MethodGet, "/api/receipts/"+id, nil).Want(http.StatusNotFound)
	}
}
