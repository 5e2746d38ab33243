package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stepwell-run/stepwell/server/internal/assistant"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

type assistantRoutes struct {
	*API
	service *assistant.Service
}

// Assistant adds the routes of an app's assistant settings, and of its users' conversations.
func (a *API) Assistant(service *assistant.Service) {
	const tag, conversation, message = "Assistant", "/api/assistant/conversations/{id}", "/api/assistant/messages/{id}"
	h := assistantRoutes{a, service}
	Route(a, Op{ID: "getAssistantSettings", Method: http.MethodGet, Path: "/api/apps/{app}/assistant", Tag: tag, Summary: "Get an app's assistant settings", Role: auth.Viewer}, h.settings)
	Route(a, Op{ID: "putAssistantSettings", Method: http.MethodPut, Path: "/api/apps/{app}/assistant", Tag: tag, Summary: "Choose what answers an app's users, and their limits", Role: auth.Admin}, h.putSettings)

	Route(a, Op{ID: "getAssistant", Method: http.MethodGet, Path: "/api/assistant", Tag: tag, Summary: "Learn whether the assistant can answer", Role: PageOnly}, h.readiness)
	Route(a, Op{ID: "listConversations", Method: http.MethodGet, Path: "/api/assistant/conversations", Tag: tag, Summary: "List conversations, newest first", Role: PageOnly}, h.list)
	Route(a, Op{ID: "getConversation", Method: http.MethodGet, Path: conversation, Tag: tag, Summary: "Get a conversation with its messages", Role: PageOnly}, h.get)
	Route(a, Op{ID: "deleteConversation", Method: http.MethodDelete, Path: conversation, Tag: tag, Summary: "Stop and remove a conversation", Role: PageOnly}, h.remove)
	Route(a, Op{
		ID: "sendMessage", Method: http.MethodPost, Path: conversation + "/messages", Tag: tag, Summary: "Send a message", Role: PageOnly,
		Status: http.StatusAccepted, MaxBodyBytes: 256 << 10, Description: "The first message creates the conversation, under the id that the caller chose.",
	}, h.send)
	Route(a, Op{ID: "stopMessage", Method: http.MethodPost, Path: message + "/stop", Tag: tag, Summary: "Stop answering a message", Role: PageOnly}, h.stop)
	Route(a, Op{ID: "retryMessage", Method: http.MethodPost, Path: message + "/retry", Tag: tag, Summary: "Answer the last message again from where that failed", Role: PageOnly, Status: http.StatusAccepted}, h.retry)
	Route(a, Op{
		ID: "followMessage", Method: http.MethodGet, Path: message + "/events", Tag: tag, Summary: "Follow the answer to a message", Role: PageOnly, Stream: true,
		Description: "Server-sent events of the types message, token and page.progress. Each connection starts with the whole message and all the text so far, " +
			"and closes when the answer has ended.",
		Adjust: a.eventStreamResponse,
	}, h.follow)
}

// AssistantPath is embedded in the input of a route about one conversation or message.
type AssistantPath struct {
	ID string `path:"id" pattern:"^[A-Za-z0-9_-]{1,64}$"`
}

func (h assistantRoutes) settings(ctx context.Context, in *appPath) (*JSON[assistant.AssistantSettings], error) {
	return Reply(h.service.Settings(ctx, in.App))
}

func (h assistantRoutes) putSettings(ctx context.Context, in *appRequest[assistant.AssistantSettings]) (*JSON[assistant.AssistantSettings], error) {
	return Reply(h.service.PutSettings(ctx, in.App, in.Body))
}

func (h assistantRoutes) readiness(ctx context.Context, _ *struct{}) (*JSON[assistant.Readiness], error) {
	return Reply(h.service.Readiness(ctx))
}

func (h assistantRoutes) list(ctx context.Context, in *struct{ Paging }) (*JSON[List[assistant.Conversation]], error) {
	found, err := h.service.Conversations(ctx, in.After(), in.Fetch())
	return NewList(in.Paging, found, func(c assistant.Conversation) string { return c.LastMessage }), err
}

func (h assistantRoutes) get(ctx context.Context, in *AssistantPath) (*JSON[assistant.Conversation], error) {
	return Reply(h.service.Conversation(ctx, in.ID))
}

func (h assistantRoutes) remove(ctx context.Context, in *AssistantPath) (*struct{}, error) {
	return nil, h.service.Delete(ctx, in.ID)
}

func (h assistantRoutes) send(ctx context.Context, in *struct {
	AssistantPath
	Idempotent
	Body assistant.Draft
}) (*JSON[assistant.Message], error) {
	return Reply(h.service.Send(ctx, in.ID, in.Body, in.IdempotencyKey))
}

func (h assistantRoutes) stop(ctx context.Context, in *AssistantPath) (*JSON[assistant.Message], error) {
	return Reply(h.service.Stop(ctx, in.ID))
}

func (h assistantRoutes) retry(ctx context.Context, in *AssistantPath) (*JSON[assistant.Message], error) {
	return Reply(h.service.Retry(ctx, in.ID))
}

func (h assistantRoutes) follow(ctx context.Context, in *AssistantPath) (*huma.StreamResponse, error) {
	_, err := h.service.Message(ctx, in.ID)
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		h.streamEvents(stream, in.ID, func(send func([]runs.Event) error) error { return h.service.Follow(ctx, in.ID, send) })
	}}, err
}
