package runcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"ggboss/agents"
	"ggboss/agents/collar"
	"ggboss/app/command"
)

const (
	openRouterURL  = "https://openrouter.ai/api/v1"
	openRouterVar  = "OPENROUTER_BASE_URL"
	openRouterTime = 30 * time.Second
	maxModelList   = 64 << 20
)

// Models lists models.
type Models struct {
	Collar string `short:"c" help:"The CLI to ask. The default is OpenRouter's list."`
	Filter string `short:"f" placeholder:"TEXT" help:"Keep the models whose id or name holds this, in any case."`
}

// ModelInfo is a row of models.
type ModelInfo struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// ModelList is the result of models.
type ModelList []ModelInfo

// Text implements Result.
func (l ModelList) Text() string {
	var rows [][]string
	for _, model := range l {
		rows = append(rows, []string{model.ID, model.Name})
	}
	return command.Columns("", rows)
}

// Do implements Command.
func (m *Models) Do(ctx context.Context, c *command.Call) (command.Result, error) {
	list := m.ofCollar
	if m.Collar == "" {
		list = openRouterModels
	}
	models, err := list(ctx, c)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(models, func(model ModelInfo) bool {
		return !strings.Contains(strings.ToLower(model.ID+"\n"+model.Name), strings.ToLower(m.Filter))
	}), nil
}

func (m *Models) ofCollar(ctx context.Context, c *command.Call) (ModelList, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cli, err := collar.Set{Home: c.Place.Home}.Get(m.Collar)
	if err != nil {
		return nil, err
	}
	ids, err := cli.ListModels(ctx, c.Env, self)
	if err == nil && len(ids) == 0 {
		err = agents.Refuse("the collar %s knows no models; look inside the CLI", cli.Name)
	}
	var models ModelList
	for _, id := range ids {
		models = append(models, ModelInfo{ID: id})
	}
	return models, err
}

func openRouterModels(ctx context.Context, c *command.Call) (ModelList, error) {
	ctx, cancel := context.WithTimeout(ctx, openRouterTime)
	defer cancel()
	url := strings.TrimRight(cmp.Or(c.Env.Get(openRouterVar), openRouterURL), "/") + "/models"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", openRouterVar, err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("list OpenRouter's models: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", url, response.Status)
	}
	var answer struct{ Data ModelList }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxModelList)).Decode(&answer); err != nil || answer.Data == nil {
		return nil, fmt.Errorf("%s answers with no list of models", url)
	}
	slices.SortFunc(answer.Data, func(a, b ModelInfo) int { return strings.Compare(a.ID, b.ID) })
	return answer.Data, nil
}
