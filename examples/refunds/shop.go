package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const pageSize = 25

type order struct {
	ID       string `json:"id"`
	Customer string `json:"customer"`
	Cents    int    `json:"cents"`
	Status   string `json:"status"`
	Reason   string `json:"reason,omitempty"`
}

// shop is the app's own backend. It knows nothing of Stepwell.
type shop struct {
	mu     sync.Mutex
	orders []order
}

func newShop(size int) *shop {
	places := []string{"Harbour", "Alder", "Summit", "Juniper", "Meadow", "Granite", "Willow"}
	trades := []string{"Books", "Coffee", "Cycles", "Florists", "Pottery"}
	s := &shop{}
	for n := 1; n <= size; n++ {
		o := order{ID: fmt.Sprintf("SO-%05d", n), Customer: places[n%7] + " " + trades[n%5], Cents: 500 + n*137%90_000, Status: "paid"}
		if n%10 == 0 {
			o.Status = "disputed"
		}
		s.orders = append(s.orders, o)
	}
	return s
}

func (s *shop) routes(mux *http.ServeMux) {
	for pattern, handle := range map[string]func(*http.Request) (int, any){
		"GET /api/orders":              s.list,
		"GET /api/orders/{id}":         s.get,
		"POST /api/orders/{id}/refund": s.refund,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			status, body := handle(r)
			s.mu.Unlock()
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body)
		})
	}
}

func (s *shop) list(r *http.Request) (int, any) {
	search := strings.ToLower(r.FormValue("search"))
	found := slices.DeleteFunc(slices.Clone(s.orders), func(o order) bool {
		return !strings.Contains(strings.ToLower(o.ID+" "+o.Customer), search)
	})
	page, _ := strconv.Atoi(r.FormValue("page")) // no page is the first
	from := min(min(max(page, 0), len(found))*pageSize, len(found))
	to := min(from+pageSize, len(found))
	return http.StatusOK, map[string]any{"orders": found[from:to], "total": len(found), "more": to < len(found)}
}

func (s *shop) find(r *http.Request) *order {
	if i := slices.IndexFunc(s.orders, func(o order) bool { return o.ID == r.PathValue("id") }); i >= 0 {
		return &s.orders[i]
	}
	return nil
}

func (s *shop) get(r *http.Request) (int, any) {
	if o := s.find(r); o != nil {
		return http.StatusOK, *o
	}
	return http.StatusNotFound, "There is no order " + r.PathValue("id") + "."
}

func (s *shop) refund(r *http.Request) (int, any) {
	switch o := s.find(r); {
	case o == nil:
		return s.get(r)
	case o.Status != "paid":
		return http.StatusConflict, "A " + o.Status + " order cannot be refunded."
	default:
		o.Status, o.Reason = "refunded", r.FormValue("reason")
		return http.StatusOK, *o
	}
}
