package flows

// RoutingStrategy selects how a routing flow chooses its destination.
type RoutingStrategy string

// The routing strategies.
const (
	RouteByRules        RoutingStrategy = "rules"
	RouteByCapabilities RoutingStrategy = "capabilities"
	RouteSemantic       RoutingStrategy = "semantic"
	RouteByModel        RoutingStrategy = "llm"
	RouteHybrid         RoutingStrategy = "hybrid"
)

// Destination is one candidate of a routing flow.
type Destination struct {
	Target       Target   `json:"target" required:"true"`
	When         string   `json:"when,omitempty" doc:"A CEL condition over input, for the rules and hybrid strategies."`
	Description  string   `json:"description,omitempty" maxLength:"4000" doc:"What belongs here. The target's own description by default."`
	Capabilities []string `json:"capabilities,omitempty" maxItems:"100" doc:"Matched against input.capabilities, for the capabilities strategy."`
}
