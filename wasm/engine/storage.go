package engine

import "github.com/stepwell-run/stepwell/wasm/bridge"

// stored reads from storage. What cannot be read is as good as absent.
func (t *task) stored(r bridge.Range) (entries []bridge.Entry) {
	if err := t.ask(bridge.Load, r, &entries); err != nil {
		t.warnNotDurable(err)
	}
	return entries
}

// store writes to storage, and returns once that has ended either way.
func (t *task) store(batch bridge.Batch) {
	if err := t.ask(bridge.Write, batch, nil); err != nil {
		t.warnNotDurable(err)
	}
}

func (e *Engine) warnNotDurable(err error) string {
	text := "The browser's storage failed (" + err.Error() + "), so resume handles and unsent receipts will not survive a reload."
	e.warn(text)
	return text
}
