package tools

import "cmp"

// Check returns what Put would refuse in the change, whatever is stored. It does not compile a module.
func (c ToolChange) Check(name string) error {
	return cmp.Or(checkName(name), c.validate().Err("tool %q is not valid", name))
}
