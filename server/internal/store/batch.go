package store

import (
	"errors"
	"runtime"
	"time"
)

// commit runs the batch's one write, and every write that arrives meanwhile, in
// one transaction. It returns them all; an error means that all are lost.
func (w *writer) commit(batch []*write) ([]*write, error) {
	since := time.Now()
	if err := w.session.begin(); err != nil {
		return batch, err
	}
	for done := 0; ; {
		if err := w.mendStall(&since); err != nil {
			return batch, err
		}
		runtime.Gosched() // on a busy machine, whoever is about to write gets to share this commit
		if batch = w.gather(batch); done == len(batch) {
			break
		}
		if done > 0 {
			if err := w.session.keep(); err != nil {
				return batch, err
			}
		}
		group := nextGroup(batch[done:])
		if err := w.apply(group); err != nil {
			return batch, err
		}
		done += len(group)
	}
	var jobs []Job
	for _, each := range batch {
		if each.err == nil {
			jobs = append(jobs, each.tx.jobs...)
		}
	}
	w.commits.Add(1)
	return batch, w.session.commit(jobs)
}

// gather adds the writes that are waiting.
func (w *writer) gather(batch []*write) []*write {
	for len(batch) < maxBatch && len(w.queue) > 0 {
		batch = append(batch, <-w.queue)
	}
	return batch
}

// nextGroup returns the repeatable writes at the front, or else the first write.
func nextGroup(writes []*write) []*write {
	n := 1
	for writes[0].repeatable && n < len(writes) && writes[n].repeatable {
		n++
	}
	return writes[:n]
}

// apply runs a group in the hope that all goes well, and otherwise each of its
// writes alone. It returns an error only when the whole transaction is gone.
func (w *writer) apply(group []*write) error {
	if group[0].repeatable {
		failure := w.attempt(group, true)
		if failure == nil {
			return nil
		} else if err := w.session.undo(); err != nil {
			return errors.Join(failure, err)
		}
	}
	for i, one := range group {
		if i > 0 {
			if err := w.session.keep(); err != nil {
				return err
			}
		}
		if failure := w.attempt(group[i:i+1], false); failure != nil {
			one.err = failure
			if err := w.session.undo(); err != nil {
				return errors.Join(one.tx.failure, err)
			}
		}
	}
	return nil
}

// attempt runs writes up to the first that fails, leaving out those that were cancelled.
func (w *writer) attempt(writes []*write, hopeful bool) error {
	var rows gathering
	for _, one := range writes {
		one.tx = Tx{session: w.session, hopeful: hopeful, gathering: &rows}
		if one.err = one.ctx.Err(); one.err != nil {
			continue
		}
		if err := one.tx.run(one.change); err != nil {
			return err
		}
	}
	if err := writes[len(writes)-1].tx.sendGathered(); err != nil {
		return err
	}
	return w.session.flush()
}
