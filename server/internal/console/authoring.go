package console

// authoring adds the pages where flows are made.
func (c *Console) authoring() {
}
