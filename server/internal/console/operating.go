package console

import (
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
)

// operating adds the pages where work is watched and the server is set up.
func (c *Console) operating() {
	c.watching()
	c.settingUp()
	c.access()
}

func (c *Console) watching() {
	c.route("GET /{$}", auth.Viewer, c.overview)
	c.route("GET /flows/{id}/health", auth.Viewer, c.flowHealth)
	c.mux.HandleFunc("GET /live/overview", c.live(every(2*time.Second)))

	c.route("GET /runs", auth.Viewer, c.runList)
	c.route("GET /runs/{id}", auth.Viewer, c.runPage)
	c.route("GET /runs/{id}/events/{event}", auth.Viewer, c.runEvent)
	c.route("POST /runs/{id}/cancel", auth.Operator, c.cancelRun)
	c.route("POST /runs/{id}/retry", auth.Operator, c.retryRun)
	c.route("GET /inbox", auth.Viewer, c.inbox)
	c.route("POST /runs/{id}/inputs/{input}", auth.Operator, c.answerQuestion)
	c.mux.HandleFunc("GET /live/runs", c.live(every(time.Second)))
	c.mux.HandleFunc("GET /live/runs/{id}", c.live(c.runFeed))

	c.route("GET /receipts", auth.Viewer, c.receiptList)
	c.route("GET /receipts/{id}", auth.Viewer, c.receipt)
	c.route("GET /pages", auth.Viewer, c.tabList)
	c.route("GET /pages/tab", auth.Viewer, c.tab)
	c.mux.HandleFunc("GET /live/receipts", c.live(c.topic(receipts.Topic)))
	c.mux.HandleFunc("GET /live/pages", c.live(c.topic(pages.Topic)))
}

func (c *Console) settingUp() {
	c.resource(agentKind, c.agentList, c.agent, c.Catalog.DeleteAgent)

	c.resource(entryKind, c.entryList, c.entry, c.Catalog.DeleteEntry)
	c.route("POST /entries/{name}/publish", auth.Editor, c.publishEntry)
	c.route("GET /entries/{name}/form", auth.Operator, c.entryForm)
	c.route("POST /entries/{name}/form", auth.Operator, c.entryForm)
	c.route("GET /work/{id}", auth.Viewer, c.workItem)

	c.resource(modelKind, c.modelList, c.model, c.Models.Delete)
	c.route("POST /models/{name}/test", auth.Admin, c.testModel)

	c.resource(toolKind, c.toolList, c.tool, c.Tools.Delete)
	c.route("POST /tools/{name}/offer", auth.Editor, c.toolOffer)

	c.resource(webhookKind, c.webhookList, c.webhook, c.Webhooks.Delete)
	c.route("GET /webhooks/{name}/messages", auth.Admin, c.webhookMessages)
	c.route("POST /webhooks/{name}/messages/{id}/resend", auth.Admin, c.resendMessage)
	c.mux.HandleFunc("GET /live/webhooks", c.live(every(2*time.Second)))
}

func (c *Console) access() {
	c.resource(appKind, c.appList, c.app, c.Auth.DeleteApp)
	c.route("GET /tokens", auth.Admin, c.tokenList)
	c.route("GET /new/token", auth.Admin, c.newToken)
	c.route("POST /new/token", auth.Admin, c.newToken)
	c.route("POST /tokens/{id}/revoke", auth.Admin, c.revokeToken)
	c.route("POST /revocations", auth.Admin, c.revokeUser)
	c.route("GET /audit", auth.Admin, c.audit)
}
