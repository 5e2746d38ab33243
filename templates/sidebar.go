package templates

// section is one entry of the sidebar. It shows to those who may open its path.
type section struct{ name, path, icon string }

// sections are in groups: the daily work, what happened in pages, what flows are made of, and access.
var sections = [][]section{
	{
		{"Overview", "/", "M2.5 13.5v-5M6.2 13.5v-11M9.8 13.5v-7.5M13.5 13.5V4"},
		{"Flows", "/flows", "M2 2.25h4.5v4H2zM9.5 9.75H14v4H9.5zM4.25 6.25v3.5a2 2 0 0 0 2 2H9.5"},
		{"Runs", "/runs", "M1.5 8h2.75L6 3l4 10 1.75-5h2.75"},
		{"Inbox", "/inbox", "M1.75 9 3.75 3h8.5l2 6v4H1.75zM1.75 9h3.5l1 1.75h3.5l1-1.75h3.5"},
	},
	{
		{"Pages", "/pages", iconWindow},
		{"Receipts", "/receipts", iconReceipt},
	},
	{
		{"Agents", "/agents", "M3 5.25h10v8H3zM8 5.25V2.5M6 8.5v1.25M10 8.5v1.25M1 9.25h2M13 9.25h2"},
		{"Entries", "/entries", "M9.5 2.5h3a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-3M6.5 5l3 3-3 3M9.5 8H2"},
		{"Triggers", "/triggers", iconBolt},
		{"Webhooks", "/webhooks", "M14.25 1.75 7 9M14.25 1.75l-4.5 12.5L7 9 1.75 6.25z"},
		{"Models", "/models", "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5"},
		{"Tools", "/tools", "M1.75 5.25h12.5v8H1.75zM5.5 5.25v-2.5h5v2.5M1.75 9h12.5M8 8v2"},
	},
	{
		{"Apps", "/apps", "M2.25 2.25h4.5v4.5h-4.5zM9.25 2.25h4.5v4.5h-4.5zM2.25 9.25h4.5v4.5h-4.5zM9.25 9.25h4.5v4.5h-4.5z"},
		{"Tokens", "/tokens", "M7.25 8.75a3 3 0 1 0 .01.01zM7.25 8.75 13.5 2.5M11.5 4.5l2 2"},
		{"Audit", "/audit", "M8 1.75l5.25 2v4c0 3.25-2.25 5.5-5.25 6.5-3-1-5.25-3.25-5.25-6.5v-4zM5.75 8l1.5 1.5 3-3"},
	},
}
