package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/doctor"
)

// Diagnosis adds the route behind "stepwell doctor".
func (a *API) Diagnosis(d *doctor.Doctor) {
	Route(a, Op{ID: "diagnose", Method: http.MethodPost, Path: "/api/diagnosis", Tag: "Server", Summary: "Check the database, models, origins and sign-in", Role: auth.Admin,
		Description: "It asks each model for one short answer."},
		func(ctx context.Context, in *struct {
			Origin string `query:"origin" maxLength:"2048" doc:"An origin whose pages should be able to connect."`
		}) (*JSON[doctor.Diagnosis], error) {
			return Reply(d.Examine(ctx, in.Origin), nil)
		})
}
