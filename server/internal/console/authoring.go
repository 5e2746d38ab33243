package console

import "github.com/stepwell-run/stepwell/server/internal/auth"

// authoring adds the pages where flows are made.
func (c *Console) authoring() {
	c.route("GET /flows", auth.Viewer, c.flowList)
	c.route("GET /flows/{id}", auth.Viewer, c.flow)
	c.route("GET /flows/{id}/compare", auth.Viewer, c.compareVersions)
	c.route("GET /flows/{id}/run", auth.Operator, c.launchForm)
	c.route("POST /flows/{id}/run", auth.Operator, c.launch)
	c.route("GET /flows/{id}/publish", auth.Editor, c.publishForm)
	c.route("POST /flows/{id}/publish", auth.Editor, c.publishFlow)
	c.route("POST /flows/{id}/activate", auth.Editor, c.activateVersion)
	c.route("POST /flows/{id}/delete", auth.Editor, c.deleteFlow)
	c.route("GET /flows/{id}/edit", auth.Editor, c.editFlow)
	c.route("GET /design", auth.Editor, c.newFlowForm)
	c.route("POST /design", auth.Editor, c.newFlow)
	c.route("GET /design/new", auth.Editor, c.editNewFlow)
	c.route("POST /design/edits", auth.Editor, c.applyEdit)
	c.route("GET /design/recording", auth.Editor, c.recordingForm)
	c.route("POST /design/recording", auth.Editor, c.saveRecording)
}
