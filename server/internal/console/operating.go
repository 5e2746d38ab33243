package console

import (
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
)

// operating adds the pages where work is watched and the server is set up.
func (c *Console) operating() {
	c.mux.Handle("GET /{$}", http.RedirectHandler(c.Prefix+"/receipts", http.StatusFound))
	c.route("GET /receipts", auth.Viewer, c.receiptList)
	c.route("GET /receipts/{id}", auth.Viewer, c.receipt)
	c.route("GET /pages", auth.Viewer, c.tabList)
	c.route("GET /pages/tab", auth.Viewer, c.tab)
	c.mux.HandleFunc("GET /live/receipts", c.live(receipts.Topic))
	c.mux.HandleFunc("GET /live/pages", c.live(pages.Topic))
}
