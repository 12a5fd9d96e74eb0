// Package mcp offers the command table's tool rows to an agent CLI on standard
// input and output. Schemas come from kong's model and calls go back to argv, so
// a tool cannot drift from its command.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ggboss/agents"
	"ggboss/agents/driver/terminal"
	"ggboss/app/client"
	"ggboss/app/command"
	"ggboss/app/command/table"
	"ggboss/app/command/teamcmd"
	"ggboss/app/wire"
	"ggboss/config"
)

// Serve runs until the CLI closes the stream. The server, not this list, decides
// what a caller may do.
func Serve() error {
	place, err := client.Own()
	if err != nil {
		return err
	}
	surface := command.AgentTool
	if agents.Name(os.Getenv(config.AgentVar)) == agents.BossName {
		surface = command.BossTool
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "ggboss", Version: teamcmd.ThisBuild().Version}, nil)
	for _, row := range table.All().Rows(surface) {
		server.AddTool(&mcp.Tool{Name: row.Name, Description: row.Help, InputSchema: Schema(row)},
			func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				reply := call(ctx, place, row, request.Params.Arguments)
				text := strings.TrimSpace(reply.Stdout + strings.TrimPrefix(reply.Stderr, "ggboss: "))
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: reply.Exit != 0}, nil
			})
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				defer func() { go client.Report([]byte(terminal.ToolsListed)) }()
			}
			return next(ctx, method, request)
		}
	})
	return server.Run(context.Background(), &mcp.StdioTransport{})
}

// Schema describes a row's flags as a tool's parameters.
func Schema(row command.Row) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, flag := range row.Grammar(row.New()).Model.Flags {
		if flag.Name == "help" {
			continue
		}
		property := &jsonschema.Schema{Type: "string", Description: flag.Help}
		if flag.IsBool() {
			property.Type = "boolean"
		} else if flag.Target.Kind() == reflect.Slice {
			property.Type, property.Items = "array", &jsonschema.Schema{Type: "string"}
		}
		for _, value := range flag.EnumSlice() {
			if value != "" {
				property.Enum = append(property.Enum, value)
			}
		}
		if schema.Properties[flag.Name] = property; flag.Required {
			schema.Required = append(schema.Required, flag.Name)
		}
		schema.PropertyOrder = append(schema.PropertyOrder, flag.Name)
	}
	return schema
}

func call(ctx context.Context, place config.Team, row command.Row, arguments json.RawMessage) wire.Reply {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &fields); err != nil && len(arguments) > 0 {
		return command.Render(nil, fmt.Errorf("the arguments must be an object: %w", err), false)
	}
	argv := []string{row.Name}
	for _, name := range Schema(row).PropertyOrder { // a CLI may add parameters of its own
		values := []json.RawMessage{fields[name]}
		if strings.HasPrefix(string(fields[name]), "[") {
			_ = json.Unmarshal(values[0], &values) // it is valid, being part of a valid object
		}
		for _, value := range values {
			text := string(value)
			if _ = json.Unmarshal(value, &text); len(value) > 0 && string(value) != "null" { // what is no string stays as written
				argv = append(argv, "--"+name+"="+text)
			}
		}
	}
	reply, err := client.Call(ctx, place, wire.Request{Argv: argv, Env: client.Identity(), Tool: true})
	if err != nil {
		return command.Render(nil, err, false)
	}
	return reply
}
