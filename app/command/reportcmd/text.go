package reportcmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ggboss/agents"
	"ggboss/app/command"
)

// HasNews reports whether any work has ended, or come to wait for the user, in the report's time.
func (r *Report) HasNews() bool {
	isNew := func(e Entry) bool { return e.At.After(r.Since) && e.Status != "pending" }
	return slices.ContainsFunc(slices.Concat(r.Finished, r.Waiting, r.Failed), isNew)
}

// Text implements Result.
func (r *Report) Text() string {
	waiting := slices.DeleteFunc(slices.Clone(r.Waiting), func(e Entry) bool { return e.Reason == notStarted })
	var asking []Entry
	for _, item := range r.Inbox {
		e := Entry{Project: item.Agent, Title: string(item.Kind), Reason: gist(item)}
		if e.Reason == item.Text && item.Subject != "" {
			e.Title, e.Reason = item.Subject, ""
		}
		asking = append(asking, e)
	}
	parts := []string{
		"Since " + r.Since.Local().Format("Jan 2 15:04") + ".",
		section("Finished", "✓", r.Finished), section("Waiting", "?", append(waiting, asking...)), section("Failed", "✗", r.Failed), section("Under way", "*", r.Running),
		section("Discarded", "-", r.Discarded), section("Other runs in this repository", "-", r.OtherRuns),
		command.When(len(waiting) < len(r.Waiting), fmt.Sprintf("Not started: %d", len(r.Waiting)-len(waiting))+command.When(len(r.Running) == 0, "; ggboss tasks run starts them")),
	}
	if len(r.Finished)+len(r.Waiting)+len(r.Failed)+len(r.Running)+len(r.Discarded)+len(r.OtherRuns)+len(asking) == 0 {
		parts[0] += " No task or run has ended, and nothing waits."
	}
	return strings.Join(slices.DeleteFunc(append(parts, r.spendingText()), func(part string) bool { return part == "" }), "\n\n")
}

func section(heading, mark string, entries []Entry) string {
	const shortCommit, longestReason = 8, 400
	if len(entries) == 0 {
		return ""
	}
	lines := []string{fmt.Sprintf("%s: %d", heading, len(entries))}
	for _, e := range entries {
		line := "  " + mark + " " + command.When(e.Project != "", string(e.Project)+": ") + e.Title
		if e.Landed != "" {
			line += map[bool]string{false: ", landed as ", true: ", was already in "}[e.wasThere] + e.Landed[:min(len(e.Landed), shortCommit)] + command.When(e.Base != "", " on "+e.Base)
		}
		if lines = append(lines, line); e.Reason != "" {
			lines = append(lines, "      "+agents.Clip(strings.Join(strings.Fields(e.Reason), " "), longestReason))
		}
	}
	return strings.Join(lines, "\n")
}

func (r *Report) spendingText() string {
	const untold = "-"
	var rows [][]string
	for _, s := range r.Agents {
		row := []string{string(s.Name), untold, untold, untold}
		if s.Input != nil {
			row[1], row[2] = strconv.Itoa(*s.Input), strconv.Itoa(*s.Output)
		}
		if s.CostUSD != nil {
			row[3] = fmt.Sprintf("$%.2f", *s.CostUSD)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return ""
	}
	return strings.TrimSpace(command.Columns("", append([][]string{{"Agent", "Tokens in", "Tokens out", "Cost"}}, rows...))) + "\nA dash is what the CLI has not reported."
}
