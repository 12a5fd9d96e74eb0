package command

import "context"

// PaneSplit opens a shell next to the focused pane.
type PaneSplit struct {
	Below bool `help:"Put it below, and not to the right."`
}

// Do implements Command.
func (s *PaneSplit) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Split(s.Below) }

// PanePopup shows or hides the pop-up shell.
type PanePopup struct{}

// Do implements Command.
func (*PanePopup) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Popup() }

// PaneResize moves a border of the focused pane.
type PaneResize struct {
	Side  string `arg:"" enum:"left,right,up,down" help:"One of ${enum}."`
	Cells uint8  `arg:"" optional:"" default:"1" help:"How far."`
}

// Do implements Command.
func (r *PaneResize) Do(_ context.Context, c *Call) (Result, error) {
	return nil, c.View.Resize(r.Side, int(r.Cells))
}

// PaneSwap has the focused pane change places with another.
type PaneSwap struct {
	With string `arg:"" enum:"next,previous,left,right,up,down" help:"One of ${enum}."`
}

// Do implements Command.
func (s *PaneSwap) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Swap(s.With) }

// TabKey acts on the tabs.
type TabKey struct {
	Action string `arg:"" enum:"next,previous,new,reset" help:"One of ${enum}."`
}

// Do implements Command.
func (k *TabKey) Do(_ context.Context, c *Call) (Result, error) { return nil, c.View.Tab(k.Action) }
