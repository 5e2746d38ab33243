package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

var reasons = []string{"Damaged", "Wrong item", "Other"}

type order struct {
	ID, Customer, Item string
	// Return is the number of its return, once one is filed.
	Return, Reason, Comment string
}

// shop is the app's own state. It knows nothing of Stepwell.
type shop struct {
	mu     sync.Mutex
	orders []order
	filed  int
}

func newShop() *shop {
	return &shop{orders: []order{
		{ID: "SO-2001", Customer: "Harbour Books", Item: "Oak shelf"},
		{ID: "SO-2002", Customer: "Juniper Café", Item: "Espresso cups"},
		{ID: "SO-2003", Customer: "Northside Cycles", Item: "Work stand"},
		{ID: "SO-2004", Customer: "Oak & Ember", Item: "Cast-iron pans"},
	}}
}

func (s *shop) list() []order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

func (s *shop) find(id string) (order, bool) {
	for _, o := range s.list() {
		if o.ID == id {
			return o, true
		}
	}
	return order{}, false
}

// fileReturn files an order's one return. Its errors are meant for the person.
func (s *shop) fileReturn(id, reason, comment string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.orders, func(o order) bool { return o.ID == id })
	switch comment = strings.TrimSpace(comment); {
	case i < 0:
		return errors.New("there is no such order")
	case s.orders[i].Return != "":
		return fmt.Errorf("this order already has the return %s", s.orders[i].Return)
	case !slices.Contains(reasons, reason):
		return errors.New("choose a reason")
	case reason == "Other" && comment == "":
		return errors.New("a comment is needed when the reason is Other")
	}
	s.filed++
	o := &s.orders[i]
	o.Return, o.Reason, o.Comment = fmt.Sprintf("RMA-%03d", s.filed), reason, comment
	return nil
}
