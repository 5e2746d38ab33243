package models

// Check returns what Put would refuse in the change, whatever is stored.
func (c ModelChange) Check(name string) error { return c.check(name) }
