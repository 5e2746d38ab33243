package templates

import (
	"context"
	"strings"
)

// The snippets of the empty console. SERVER stands for the public URL.
const (
	registerSnippet = `export STEPWELL_TOKEN=$(stepwell token create --role admin)

curl -X PUT SERVER/api/apps/shop \
  -H "Authorization: Bearer $STEPWELL_TOKEN" -H "Content-Type: application/json" \
  -d '{"origins": ["http://localhost:3000"]}'`

	mintSnippet = `curl SERVER/api/apps/shop/page-tokens \
  -H "Authorization: Bearer $STEPWELL_TOKEN" -H "Content-Type: application/json" \
  -d '{"user": "user-1"}'`

	pageSnippet = `<script type="module">
  import { createStepwell } from "SERVER/stepwell.js";

  const sw = createStepwell({ server: "SERVER", app: "shop", token: async () => "PAGE_TOKEN" });
  sw.action({ id: "read_title", desc: "Read the page's title", kind: "read", run: () => document.title });
  await sw.execute("read_title");
</script>`
)

func forServer(ctx context.Context, snippet string) string {
	return strings.ReplaceAll(snippet, "SERVER", frame(ctx).Origin+frame(ctx).Prefix)
}
