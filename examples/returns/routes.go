package main

import (
	"embed"
	"html/template"
	"log"
	"net/http"
	"strings"
)

//go:embed pages public
var files embed.FS

// The templates use {% %}, which leaves {{ }} for the slots of a flow.
var pages = template.Must(template.New("").Delims("{%", "%}").ParseFS(files, "pages/*.tmpl"))

// view is what a page is rendered from.
type view struct {
	Stepwell, User string
	Orders         []order
	Order          order
	Reasons        []string
	Refusal        error
}

type app struct {
	shop     *shop
	stepwell stepwell
}

func routes(shop *shop, sw stepwell) http.Handler {
	a := app{shop, sw}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", a.showOrders)
	mux.HandleFunc("GET /orders/{id}/return", a.showForm)
	mux.HandleFunc("POST /orders/{id}/return", a.fileReturn)
	mux.HandleFunc("GET /orders/{id}/filed", a.showReturn)
	mux.HandleFunc("GET /stepwell-token", sw.servePageToken)
	mux.Handle("GET /public/", http.FileServerFS(files))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (a app) showOrders(w http.ResponseWriter, _ *http.Request) {
	a.render(w, http.StatusOK, "orders.tmpl", view{Orders: a.shop.list()})
}

func (a app) showForm(w http.ResponseWriter, r *http.Request) {
	o, found := a.shop.find(r.PathValue("id"))
	if !found {
		http.NotFound(w, r)
		return
	}
	a.render(w, http.StatusOK, "form.tmpl", view{Order: o})
}

func (a app) fileReturn(w http.ResponseWriter, r *http.Request) {
	asked := order{ID: r.PathValue("id"), Reason: r.FormValue("reason"), Comment: r.FormValue("comment")}
	if err := a.shop.fileReturn(asked.ID, asked.Reason, asked.Comment); err != nil {
		a.render(w, http.StatusUnprocessableEntity, "form.tmpl", view{Order: asked, Refusal: err})
		return
	}
	http.Redirect(w, r, "/orders/"+asked.ID+"/filed", http.StatusSeeOther)
}

func (a app) showReturn(w http.ResponseWriter, r *http.Request) {
	o, _ := a.shop.find(r.PathValue("id"))
	if o.Return == "" {
		http.NotFound(w, r)
		return
	}
	a.render(w, http.StatusOK, "filed.tmpl", view{Order: o})
}

func (a app) render(w http.ResponseWriter, status int, page string, v view) {
	v.Stepwell, v.User, v.Reasons = a.stepwell.URL, user, reasons
	socket := "ws" + strings.TrimPrefix(v.Stepwell, "http")
	w.Header().Set("Content-Security-Policy", "default-src 'self'; script-src "+v.Stepwell+" 'wasm-unsafe-eval'; "+
		"connect-src 'self' "+v.Stepwell+" "+socket+"; img-src data:; require-trusted-types-for 'script'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	if err := pages.ExecuteTemplate(w, page, v); err != nil {
		log.Print(err)
	}
}
