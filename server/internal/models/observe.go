package models

import "time"

// Observer is told of each turn once it is over, repeats included. It must not block.
type Observer func(profile string, took time.Duration, usage *Usage, err error)

// Observe sets the observer of every profile. Call it before any is used.
func (p *Profiles) Observe(observer Observer) {
	if p.observer = observer; p.fixed != nil {
		p.fixed.observer = observer
	}
}
