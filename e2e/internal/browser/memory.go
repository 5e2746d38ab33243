package browser

import (
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/tidwall/gjson"
)

// Memory collects the page's garbage, and returns the bytes that are then left in
// its JavaScript heap, and the size of its WebAssembly memories.
func (tab *Tab) Memory() (script, wasm float64) {
	tab.t.Helper()
	const group = "memory"
	call(tab, heapprofiler.CollectGarbage, cdp.Empty{})
	script = call(tab, runtime.GetHeapUsage, cdp.Empty{}).UsedSize
	prototype := call(tab, runtime.Evaluate, runtime.EvaluateParams{Expression: "WebAssembly.Memory.prototype", ObjectGroup: group}).Result
	memories := call(tab, runtime.QueryObjects, runtime.QueryObjectsParams{PrototypeObjectID: prototype.ObjectID, ObjectGroup: group}).Objects
	size := call(tab, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		ObjectID: memories.ObjectID, FunctionDeclaration: "function () { return this.reduce((sum, m) => sum + m.buffer.byteLength, 0) }",
	}).Result
	call(tab, runtime.ReleaseObjectGroup, runtime.ReleaseObjectGroupParams{ObjectGroup: group})
	return script, gjson.ParseBytes(size.Value).Num
}

func call[P, R any](tab *Tab, command cdp.Command[P, R], params P) R {
	tab.t.Helper()
	result, err := chromedp.Call(tab.Context, command, params)
	if err != nil {
		tab.t.Fatalf("%s: %v", command.Method, err)
	}
	return result
}
