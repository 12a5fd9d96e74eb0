package evidence

// A worker's turn is examined in the folder where its work was done, in these steps:
//
//  1. The diff since the work began is taken. If it cannot be, nothing holds.
//  2. If the answer offers the work as finished, the project's checks decide. ggboss runs them where it
//     may; else the worker's own runs of them must have passed, or the verdict awaits the user's consent.
//  3. What the answer claims is held against the runs and the diff.
//  4. A failure among the worker's own runs counts, whatever the answer says.
//
// Each step may add a doubt, which the worker can settle, or a trouble, which only the user can.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/consent"
	"ggboss/agents/git"
	"ggboss/vt"
)

// Purpose is what a turn was taken for.
type Purpose string

// The purposes.
const (
	ForTask Purpose = "task"
	// ForRequest is the boss's one-off work. It has no task that could wait.
	ForRequest Purpose = "request"
	// ForChat is the user's own talk with the worker, which owes no status.
	ForChat Purpose = "chat"
)

// Inquiry is an answer, with what is known of the work behind it.
type Inquiry struct {
	Start
	Purpose Purpose
	Summary Summary
	// Unfinished is set if the turn failed or was interrupted.
	Unfinished bool
	Earlier    Earlier
	// Age is how long ago the work began. A time would depend on whose clock is asked.
	Age time.Duration
	// Tools are the calls of all its turns, and LastDir is where the agent's CLI last was.
	Tools   []agents.Tool
	LastDir string
	// Saved is the entry with the user's uncommitted work.
	Saved string
	// InLane is set if the folder is the agent's own. Only work that is there then counts.
	InLane bool
	// Flaws are what is known to be wrong with the work already.
	Flaws []Doubt

	// Verify is the check that the user has written. It replaces those that are found, which need Consent.
	Verify        string
	VerifyTimeout time.Duration
	Consent       consent.Record
	// BadSettings says why it is not known which check the user wants.
	BadSettings string
}

// Earlier is what the turns before this one have left of the same work.
type Earlier struct {
	// Claim is the last answer with a status other than INFO.
	Claim Summary
	// Doubted is set if the last verdict did not hold.
	Doubted bool
	// Files were changed before the base, by turns whose own base is gone.
	Files []string
}

// status is the best verdict that the answer can earn. An answer to a question finishes no work that was left open.
func (in Inquiry) status() Status {
	said := in.Summary.Status
	switch {
	case in.Purpose == ForChat:
		return cmp.Or(said, Info)
	case said == Info && (in.Earlier.Claim.Status == Partial || in.Earlier.Claim.Status == Blocked):
		return in.Earlier.Claim.Status
	}
	return cmp.Or(said, Unverified)
}

// Examine implements Folder.
func (h Here) Examine(ctx context.Context, in Inquiry) *Evidence {
	began := time.Now().Add(-in.Age)
	x := h.examine(ctx, in, began)
	if moved := x.movedWork(ctx); moved != nil {
		moved.weigh(ctx)
		moved.weighLeftBehind(ctx, x)
		x = moved
	} else {
		x.weigh(ctx)
	}
	seen := x.conclude()
	if in.InLane || in.Saved == "" && (in.Base.Head == "" || seen.NoDiff != "") {
		return seen
	}
	if loss, err := h.vanished(ctx, in.Saved, in.Base.Head); err != nil {
		seen.Unguarded = fmt.Sprintf("It is not known whether your uncommitted work, saved as %s, is still in place: %v", in.Saved, err)
	} else if loss.Text() != "" {
		seen.Lost = append(seen.Lost, loss)
	}
	return seen
}

// examination is one inquiry in one folder.
type examination struct {
	Inquiry
	here  Here
	began time.Time
	own   *OwnRuns
	seen  *Evidence

	doubts   []Doubt
	troubles []string
	// offered is set if the answer puts the work forward as finished.
	offered bool
}

// examine takes the diff.
func (h Here) examine(ctx context.Context, in Inquiry, began time.Time) *examination {
	x := &examination{Inquiry: in, here: h, began: began, seen: &Evidence{Claimed: in.Summary.Status, TestChanges: []string{}}}
	if in.NoBase != "" {
		x.seen.NoDiff = "none: " + vt.Plain(in.NoBase)
		return x
	}
	now, err := h.Now(ctx)
	if err == nil {
		x.seen.Tree, x.seen.Base = now.Tree, in.Base.Tree
		x.seen.Change, err = h.Between(ctx, in.Base, now)
	}
	if err != nil {
		x.seen.NoDiff = "none: " + vt.Plain(err.Error())
	}
	return x
}

func (x *examination) doubt(doubts ...Doubt) {
	for _, doubt := range doubts {
		x.doubts = addDoubt(x.doubts, doubt)
	}
}

func (x *examination) trouble(format string, args ...any) {
	x.troubles = append(x.troubles, vt.Plain(fmt.Sprintf(format, args...)))
}

// mayHaveChanged reports whether files have changed, are said to have, or could have with no diff to show it.
func (x *examination) mayHaveChanged() bool {
	acts := func(tool agents.Tool) bool { return tool.Shell || tool.Edits() }
	return len(x.seen.Files)+len(x.seen.Commits) > 0 || !nothing().MatchString(x.Summary.Changed) ||
		x.seen.NoDiff != "" && (!x.Outside || slices.ContainsFunc(x.Tools, acts))
}

func (x *examination) offersWork() bool {
	switch status := x.status(); {
	case x.Unfinished:
		return false
	case status == Info:
		return x.Purpose != ForChat && (x.Earlier.Doubted || x.mayHaveChanged())
	default:
		return status == Done || status == Unverified
	}
}

// weigh gathers the doubts and the troubles.
func (x *examination) weigh(ctx context.Context) {
	x.own, x.offered = ReadOwnRuns(x.Tools, x.here.Dir, git.Paths(x.seen.Files)), x.offersWork()
	switch {
	case !x.offered:
		x.readTestChanges(ctx, x.judgeWith(x.Checks))
	case x.seen.NoDiff != "" && !x.Outside:
		x.trouble("what it has changed cannot be seen: %s", strings.TrimPrefix(x.seen.NoDiff, "none: "))
	case x.BadSettings != "":
		x.trouble("%s", x.BadSettings)
	default:
		x.weighOffer(ctx)
		return
	}
	x.doubt(x.own.Failures()...)
}

func (x *examination) weighOffer(ctx context.Context) {
	claim := x.Summary
	if (claim.Status == "" || claim.Status == Info) && x.Earlier.Claim.Status != "" {
		claim = x.Earlier.Claim
	}
	x.doubt(x.Flaws...)
	x.doubtChanges(ctx, claim.Changed)
	switch {
	case x.Summary.Status == "":
		x.doubt(Doubt{Reason: "the answer has no Status line"})
	case x.Summary.Status == Info && x.Earlier.Claim.Status != "":
		x.doubt(Doubt{Reason: "the answer is INFO, which does not say that the work is finished"})
	}
	ofAnswer := x.doubts
	x.doubts = nil
	x.check(ctx, len(ofAnswer) == 0)
	if len(x.seen.Awaits) > 0 {
		return
	}
	failures := x.own.Failures()
	x.seen.Checked = x.seen.Checked && len(failures) == 0
	x.doubt(slices.Concat(failures, x.own.Unproven(claim, x.here.Env), ofAnswer)...)
}

// conclude gives the verdict.
func (x *examination) conclude() *Evidence {
	e := x.seen
	e.Verdict, e.Reasons = x.status(), x.troubles
	for _, doubt := range x.doubts {
		e.Reasons = append(e.Reasons, doubt.Reason)
	}
	if len(e.Awaits) > 0 {
		e.Reasons = append(e.Reasons, "its checks wait for your consent: "+strings.Join(e.Awaits, "; "))
	}
	if len(e.Reasons) > 0 && e.Holds() && (x.offered || x.Purpose == ForTask) || x.Unfinished && e.Verdict == Done {
		e.Verdict = Unverified
	}
	if x.offered && len(x.troubles) == 0 && len(e.Awaits) == 0 {
		e.Remedy = remedy(x.doubts)
	}
	const mostCommands, longest = 30, 400 // a task stores this
	e.Commands = slices.DeleteFunc(slices.Clone(x.Tools), func(t agents.Tool) bool { return !t.Shell })
	e.Commands = e.Commands[max(len(e.Commands)-mostCommands, 0):]
	for i, call := range e.Commands {
		e.Commands[i] = agents.Tool{ID: call.ID, Name: call.Name, Subject: agents.Clip(call.Subject, longest), Shell: true, Result: call.Result, Exit: call.Exit}
	}
	return e
}

// remedy tells a worker what does not hold, with the failing output or the command to run. With no doubt it is "".
func remedy(doubts []Doubt) string {
	if len(doubts) == 0 {
		return ""
	}
	const mostDoubts = 10
	parts := []string{"ggboss cannot accept this work yet."}
	for _, doubt := range doubts[:min(len(doubts), mostDoubts)] {
		part := "- " + doubt.Reason + "."
		if doubt.Output != "" {
			part += "\n\n" + strings.TrimSpace(doubt.Output) + "\n"
		}
		if doubt.Command != "" {
			part += fmt.Sprintf("\n  After your last edit, run this by itself, with no pipe, and wait for it: %s", doubt.Command)
		}
		parts = append(parts, part)
	}
	parts = append(parts, "Put that right without weakening a test or a check. If you cannot, or it is not yours to mend, say why and end with Status: BLOCKED.")
	return strings.Join(parts, "\n\n")
}
