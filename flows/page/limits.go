package page

// Limits on declarations and calls. docs/limits.md states them for users.
const (
	// MaxSteps counts the steps of a flow together with those of its nested flows.
	MaxSteps = 500
	// MaxDepth is how deep flows may nest.
	MaxDepth = 8
	// MaxParams is the most params that one action may have.
	MaxParams = 100
	// MaxIDLength is in bytes, the record of a row action included.
	MaxIDLength = 512
	// MaxDescLength is in bytes.
	MaxDescLength = 4096
	// MaxArgsBytes bounds the arguments of one call, as JSON.
	MaxArgsBytes = 1 << 20
	// MaxDataBytes bounds the data of one receipt, as JSON.
	MaxDataBytes = 1 << 20
	// MaxTimeout is the longest wait that may be declared, in milliseconds.
	MaxTimeout = 60 * 60 * 1000
)
