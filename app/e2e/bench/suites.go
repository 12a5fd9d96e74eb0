package main

// suite is some trials, and the rows of the table that their samples fill.
type suite struct {
	name   string
	trials []func(*trial)
	rows   []row
}

func suites() []suite {
	type trials = []func(*trial)
	return []suite{
		{"flood", trials{flood("plain"), flood("sgr"), flood("cjk")}, []row{
			{"Flood CPU, 5 MB plain (ms)", median("flood.plain"), atMost(0.27)},
			{"Flood CPU, 5 MB SGR (ms)", median("flood.sgr"), atMost(0.24)},
			{"Flood CPU, 5 MB CJK (ms)", median("flood.cjk"), atMost(0.08)},
		}},
		{"echo", trials{echo("echo.busy", 8), echo("echo.idle", 0)}, []row{
			{"Key echo p50, 8 hidden panes flooding (ms)", median("echo.busy"), atMost(0.25)},
			{"Key echo p99, 8 hidden panes flooding (ms)", quantile("echo.busy", 0.99), target{}},
			{"Output of those 8 panes (MB/s)", median("echo.busy.moved"), atLeast(1.5)},
			{"Key echo p50, idle (ms)", median("echo.idle"), atMost(1.2)},
		}},
		{"memory", trials{memory(1), memory(manyPanes)}, []row{
			{"Memory, one pane of 10,000 lines (MiB PSS)", median("memory.1"), atMost(2.5)},
			{"Memory, 32 panes of 10,000 lines (MiB PSS)", median("memory.32"), atMost(0.3)},
		}},
		// A start is short and gives one sample, so a round takes several.
		{"start", trials{coldStart, coldStart, coldStart, coldStart, coldStart}, []row{
			{"Cold start to first frame (ms)", median("start"), atMost(1.5)},
		}},
		{"control", trials{control}, []row{
			{"One control command, capture (ms)", median("capture"), atMost(1.4)},
		}},
		{"hook", trials{hook}, []row{
			{"One hook call (ms)", median("hook"), atMost(1.4)},
		}},
		{"idle", trials{idle}, []row{
			{"Idle CPU, 32 panes (ms/s)", median("idle"), ownAtMost(0.1)},
		}},
		{"agents", trials{agents}, []row{
			{"Nine visible agents, CPU (% of a core)", median("agents.cpu"), target{}},
			{"Nine visible agents, sent to the terminal (kB)", median("agents.sent"), target{}},
		}},
		{"scale", trials{scale(16), scale(160)}, []row{
			{"CPU per MB, 16 panes (ms)", median("scale.cpu.16"), target{}},
			{"CPU per MB, 160 panes (ms)", median("scale.cpu.160"), target{}},
			{"CPU per MB, 160 panes over 16", over("scale.cpu.160", "scale.cpu.16"), ownAtMost(1)},
			{"Memory per pane, 16 panes (MiB PSS)", median("scale.memory.16"), target{}},
			{"Memory per pane, 160 panes (MiB PSS)", median("scale.memory.160"), target{}},
			{"Memory per pane, 160 panes over 16", over("scale.memory.160", "scale.memory.16"), ownAtMost(1)},
		}},
	}
}
