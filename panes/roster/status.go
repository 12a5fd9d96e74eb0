package roster

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/panes/paint"
	"ggboss/vt"
)

// NeedYou counts what needs the user, or is "".
func NeedYou(waiting []attention.Item) string {
	switch n := len(attention.Urgent(waiting)); n {
	case 0:
		return ""
	case 1:
		return "1 NEEDS YOU"
	default:
		return fmt.Sprintf("%d NEED YOU", n)
	}
}

// Status is the top line of a wide screen.
func (r Roster) Status(title string, right paint.Line, width int) paint.Line {
	t := r.Theme
	line := paint.Line{}.Add(" "+title+" ", t.Badge(t.Purple))
	if needy := attention.Urgent(r.Waiting); len(needy) > 0 {
		text := fmt.Sprintf(" %s (oldest %s) ", NeedYou(r.Waiting), Age(r.Now.Sub(needy[0].Since)))
		line = line.Add("  ", t.Text()).Add(text, t.Badge(t.Red))
	}
	counts, colors := map[string]int{}, map[string]vt.Color{}
	for _, a := range r.Team.Agents {
		badge := r.Badge(a)
		if badge.Word == "review" {
			badge.Word = "to review"
		} else if badge.Mark == "+" {
			badge.Word, badge.Color = "answered", t.Green
		}
		if a.Kind != agents.BossKind && a.Run == "" {
			counts[badge.Word]++
			colors[badge.Word] = badge.Color
		}
	}
	for _, word := range []string{"to review", "answered", "working", "suspended", "limited", "booting", "unknown", "idle", "running", "finished", "exited"} {
		if longer := slices.Clone(line).Add(fmt.Sprintf("   %d %s", counts[word], word), t.In(colors[word])); counts[word] > 0 && len(longer)+len(right) < width {
			line = longer
		}
	}
	return paint.Spread(line, right, width, ' ', t.Text())
}

// Rule is a heading across a width.
func (r Roster) Rule(heading, right string, width int) paint.Line {
	t := r.Theme
	left, end := paint.Line{}.Add("── ", t.Faint()).Add(heading+" ", t.Faint().With(vt.Bold)), paint.Line{}
	if right != "" {
		end = end.Add(" "+right+" ──", t.Faint())
	}
	return paint.Spread(left, end, width, '─', t.Faint())
}

// Header is the line above a pane. facts follow the state, as far as there is room.
func (r Roster) Header(a *agents.Agent, facts []string, right paint.Line, width int) paint.Line {
	badge := r.Badge(a)
	state := paint.Line{}.Add(" "+badge.Mark+" "+badge.Word+" ", r.Theme.In(badge.Color))
	return r.Heading(fmt.Sprintf("%d %s", a.Number, a.Name), a.Name == r.Focus, state, facts, right, width)
}

// Heading is a Header for any pane.
func (r Roster) Heading(title string, hasFocus bool, state paint.Line, facts []string, right paint.Line, width int) paint.Line {
	t := r.Theme
	rule, frame, name := '─', t.Faint(), t.Text().With(vt.Bold)
	if hasFocus {
		rule, frame, name = '═', t.In(t.Purple), t.Badge(t.Purple)
	}
	line := append(paint.Line{}.Fill(2, rule, frame).Add(" "+title+" ", name), state...)
	if len(right) > 0 {
		right = slices.Concat(paint.Line{}.Add(" ", frame), right, paint.Line{}.Add(" ", frame).Fill(3, rule, frame))
	}
	for _, fact := range facts {
		if longer := slices.Clone(line).Add(" "+fact+" ", t.Faint()); fact != "" && len(longer)+len(right) <= width {
			line = longer
		}
	}
	if room := width - len(right); room >= len("== 1 a") { // the right end says who needs the user, so it goes last
		line = line.Fit(room)
	} else if len(right) > 0 {
		return right[1:].Fit(width)
	}
	return paint.Spread(line, right, width, rule, frame)
}

// Facts is what a header says of an agent.
func Facts(a *agents.Agent, branch, home string) []string {
	if a.Host != "" { // the host is the fact that must not be cut
		return []string{"on " + a.Host, program(a), Context(a.Usage), a.Dir}
	}
	dir := a.Dir
	if rest, err := filepath.Rel(home, dir); err == nil && filepath.IsLocal(rest) {
		dir = filepath.Join("~", rest)
	}
	return []string{program(a), Context(a.Usage), Plan(a.Usage), branch, dir}
}

// Context says how full a context is, or is "".
func Context(usage agents.Usage) string {
	if percent, known := usage.Percent(); known {
		return fmt.Sprintf("ctx %d%%", percent)
	} else if usage.Tokens >= 1000 {
		return fmt.Sprintf("ctx %dk", usage.Tokens/1000)
	}
	return ""
}

// Plan says how much of a subscription is used, or is "".
func Plan(usage agents.Usage) string {
	if usage.Plan == 0 {
		return ""
	}
	return fmt.Sprintf("plan %d%%", usage.Plan)
}

// Others says in at most width cells what the agents that are not shown are doing.
func (r Roster) Others(width int) paint.Line {
	t := r.Theme
	var needy, rest paint.Line
	working := 0
	for _, a := range r.Team.Agents {
		switch badge := r.Badge(a); {
		case a.Name == r.Focus:
		case r.item(a).ID != "":
			needy = needy.Add(fmt.Sprintf(" %d!%s", a.Number, a.Name), t.In(t.Red).With(vt.Bold))
		case a.State == agents.Working:
			working++
		case strings.ContainsAny(badge.Mark, "+~=x✓"):
			rest = rest.Add(fmt.Sprintf(" %d%s", a.Number, badge.Mark), t.In(badge.Color))
		}
	}
	if working > 0 {
		rest = rest.Add(fmt.Sprintf("  %d working", working), t.In(t.Cyan))
	}
	var count, also paint.Line
	if text := NeedYou(r.Waiting); text != "" {
		count = count.Add(text, t.Badge(t.Red))
		also = also.Add(" ", t.Text())
	}
	if also = also.Add("also:", t.Faint()); len(needy)+len(rest) == 0 {
		return count
	}
	for _, line := range []paint.Line{slices.Concat(count, also, needy, rest), slices.Concat(count, needy)} {
		if len(line) <= width {
			return line
		}
	}
	return count
}
