package command

import (
	"context"

	"ggboss/agents"
	"ggboss/keymap"
)

// Do implements Command.
func (f *Focus) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Focus(*f) }

// Toggle changes the layout.
type Toggle struct {
	What string `arg:"" enum:"zoom,layout,column" help:"One of ${enum}."`
}

// Do implements Command.
func (t *Toggle) Do(_ context.Context, c *Call) (Result, error) {
	c.View.Toggle(t.What)
	return nil, nil
}

// Open opens a dialog.
type Open struct {
	Dialog string `arg:"" enum:"inbox,tasks,link,radio,diff,model-boss,model-worker,goto,message,forward,interrupt,new,drop,command,search,report,history,tabs,rename-tab,bring,help" help:"One of ${enum}."`
}

// Do implements Command.
func (o *Open) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Open(o.Dialog) }

// Opener opens the dialog that its row names.
type Opener struct {
	Dialog string `kong:"-"`
}

// Do implements Command.
func (o *Opener) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Open(o.Dialog) }

// ChatKey acts in the boss's editor.
type ChatKey struct {
	Action string `arg:"" enum:"send,newline,scope,thinking,escape,earlier,later,page-up,page-down,cancel" help:"One of ${enum}."`
}

// Do implements Command.
func (k *ChatKey) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Chat(k.Action) }

// ScrollKey acts in a pane's history.
type ScrollKey struct {
	Action string `arg:"" enum:"start,leave,up,down,left,right,word,word-back,line-start,line-end,page-up,page-down,top,bottom,search,match,match-back,select,select-line,copy" help:"One of ${enum}."`
}

// Do implements Command.
func (k *ScrollKey) Do(_ context.Context, c *Call) (Result, error) {
	return nil, c.View.Scroll(k.Action)
}

// InboxKey acts in the inbox.
type InboxKey struct {
	Action string `arg:"" enum:"up,down,page-up,page-down,write,diff,resume,go,close,1,2,3,4,5,6,7,8,9" help:"One of ${enum}."`
}

// Do implements Command.
func (k *InboxKey) Do(_ context.Context, c *Call) (Result, error) {
	return nil, c.View.Act(keymap.InInbox, k.Action)
}

// TasksKey acts in the tasks.
type TasksKey struct {
	Action string `arg:"" enum:"up,down,page-up,page-down,top,bottom,run,run-all,add,edit,delete,undo,earlier,later,wait,status,show,diff,close" help:"One of ${enum}."`
}

// Do implements Command.
func (k *TasksKey) Do(_ context.Context, c *Call) (Result, error) {
	return nil, c.View.Act(keymap.InTasks, k.Action)
}

// DiffKey acts in a diff.
type DiffKey struct {
	Action string `arg:"" enum:"up,down,page-up,page-down,top,bottom,left,right,hunk,hunk-back,file,file-back,viewed,search,match,match-back,sides,files,evidence,reload,comment,send,land,discard,close" help:"One of ${enum}."`
}

// Do implements Command.
func (k *DiffKey) Do(_ context.Context, c *Call) (Result, error) {
	return nil, c.View.Act(keymap.InDiff, k.Action)
}

// CopyAnswer copies the last answer.
type CopyAnswer struct{}

// Do implements Command.
func (*CopyAnswer) Do(_ context.Context, c *Call) (Result, error) {
	agent, err := c.FindAgent(".")
	if err != nil {
		return nil, err
	}
	if agent.Last == nil || agent.Last.Reply == "" {
		return nil, agents.Refuse("%s has given no answer yet", agent.Name)
	}
	c.View.Copy(agent.Last.Reply)
	return nil, nil
}

// Redraw draws the whole screen again.
type Redraw struct{}

// Do implements Command.
func (*Redraw) Do(_ context.Context, c *Call) (Result, error) {
	c.View.Redraw()
	return nil, nil
}

// Detach leaves the workspace.
type Detach struct{}

// Do implements Command.
func (*Detach) Do(_ context.Context, c *Call) (Result, error) {
	c.View.Detach(false)
	return nil, nil
}

// Background suspends the client.
type Background struct{}

// Do implements Command.
func (*Background) Do(_ context.Context, c *Call) (Result, error) {
	c.View.Detach(true)
	return nil, nil
}

// Quit stops the team.
type Quit struct{}

// Do implements Command.
func (*Quit) Do(_ context.Context, c *Call) (Result, error) {
	c.View.Quit()
	return nil, nil
}

// View is one client's screen.
type View interface {
	Focus(target Focus) error
	Toggle(what string)
	Open(dialog string) error
	Chat(action string) error
	Scroll(action string) error
	// Act acts in the inbox, the tasks or a diff.
	Act(place keymap.Place, action string) error
	Split(below bool) error
	Popup() error
	Resize(side string, cells int) error
	Swap(with string) error
	Tab(action string) error
	Copy(text string)
	Redraw()
	Detach(suspend bool)
	// Reopen leaves the workspace, and has its client give a command.
	Reopen(argv ...string)
	Quit()
}

// Focus moves the focus.
type Focus struct {
	Agent string `arg:"" optional:"" help:"An agent's name or number."`
	Step  string `enum:",next,previous,last,left,right,up,down" default:"" help:"Go to the next, previous or last agent, or left, right, up or down."`
	Needy bool   `help:"Go to the agent that has needed you longest, then to the next."`
}
