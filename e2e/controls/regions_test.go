package controls

import (
	"fmt"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
)

func offered(description page.Description) (ids []string) {
	for _, tool := range description.Actions {
		ids = append(ids, tool.ID)
	}
	return ids
}

func TestRegions(t *testing.T) {
	t.Parallel()
	f := open(t, `<section><button id="pay">Pay</button></section><button id="help">Help</button>`, recordClicks+`
		sw.region({ id: "cart", label: "Cart", element: $("section"), coverage: () => ({ shown: 1, total: 9, filter: "open" }) });
		declare("pay", { region: "cart", timeout: 100 });
		sw.record({ id: "item", region: "cart" });`)

	cart := f.describe(`region: "cart"`)
	same(t, "actions", offered(cart), list{"pay"})
	same(t, "regions", cart.Regions, []page.Region{{ID: "cart", Label: "Cart", Coverage: &page.Coverage{Shown: 1, Total: 9, Filter: "open"}}})
	same(t, "records", cart.TotalRecords, 1)
	f.clicks("pay")

	f.Run(`$("section").hidden = true`)
	all := f.describe("")
	same(t, "actions", offered(all), list{"help"})
	same(t, "records and regions", all.TotalRecords+len(all.Regions), 0)
	f.cannotReach("pay", `its region "cart" is not shown`)

	f.Run(`$("section").hidden = false; document.body.append($("#pay"))`)
	f.cannotReach("pay", "does not hold it")
}

func TestRecordsArePagedAndSearched(t *testing.T) {
	t.Parallel()
	f := open(t, "", `for (let n = 0; n < 1000; n++)
		sw.record({ id: "R" + n, label: n % 100 ? "Alder Books" : "Harbour Café", fields: { status: n % 200 ? "paid" : "late" } });`)

	seen, pages := 0, 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		description := f.describe(fmt.Sprintf("budget: 8000, cursor: %q", cursor))
		same(t, "the total", description.TotalRecords, 1000)
		for _, record := range description.Records {
			same(t, "the next record", record.ID, fmt.Sprint("R", seen))
			seen++
		}
		cursor = description.Next
	}
	if seen != 1000 || pages < 7 {
		t.Errorf("%d pages held %d records", pages, seen)
	}
	same(t, "matches", f.describe(`search: "CAFÉ"`).TotalRecords, 10)
	same(t, "matches of both words", f.describe(`search: "late harbour"`).TotalRecords, 5)
}
