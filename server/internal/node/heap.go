package node

import (
	"os"
	"sync"
)

// ballastBytes is how much more garbage may gather between two collections. Go collects
// whenever the heap has doubled, which took a quarter of a busy server's time while its heap was small.
const ballastBytes = 32 << 20

// keepBallast holds memory that counts as heap, but is never touched and so never
// resident. An operator who tunes the collector gets none.
var keepBallast = sync.OnceValue(func() []byte {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	return make([]byte, ballastBytes)
})
