package headless

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"
)

// calls matches answers to requests, by id.
type calls struct {
	mu      sync.Mutex
	last    int
	waiting map[string]chan answer
}

type answer struct {
	result gjson.Result
	err    error
}

func (c *calls) make(ctx context.Context, send func(id string) error) (gjson.Result, error) {
	answered := make(chan answer, 1)
	c.mu.Lock()
	if c.last++; c.waiting == nil {
		c.waiting = map[string]chan answer{}
	}
	id := strconv.Itoa(c.last)
	c.waiting[id] = answered
	c.mu.Unlock()
	if err := send(id); err != nil {
		<-ctx.Done() // the pipe is broken, and the exit that follows says why
		return gjson.Result{}, err
	}
	select {
	case a := <-answered:
		return a.result, a.err
	case <-ctx.Done():
		return gjson.Result{}, errors.New("the CLI did not answer")
	}
}

func (c *calls) settle(id string, result gjson.Result, failure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := answer{result: result}
	if failure != "" {
		a.err = errors.New(failure)
	}
	if answered, waits := c.waiting[id]; waits {
		answered <- a
		delete(c.waiting, id)
	}
}

// rpc is JSON-RPC, a message a line. Codex's app-server leaves the version out,
// which the general libraries refuse.
type rpc struct {
	h     *Session
	calls calls
	// handle takes the CLI's notifications and requests. It returns a request's
	// result, or nil to refuse it.
	handle func(method string, params gjson.Result) any
	// prompted takes the answer to a prompt. Its id is fixed, so that a later server knows it too.
	prompted func(result gjson.Result, failure string)
}

type rpcMessage struct {
	Version string    `json:"jsonrpc"`
	ID      any       `json:"id,omitempty"`
	Method  string    `json:"method,omitempty"`
	Params  any       `json:"params,omitempty"`
	Result  any       `json:"result,omitempty"`
	Error   *rpcError `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *rpc) call(ctx context.Context, method string, params any) (gjson.Result, error) {
	return r.calls.make(ctx, func(id string) error {
		return r.h.send(rpcMessage{Version: "2.0", ID: id, Method: method, Params: params})
	})
}

const promptID = "prompt"

func (r *rpc) sendPrompt(method string, params any) error {
	return r.h.send(rpcMessage{Version: "2.0", ID: promptID, Method: method, Params: params})
}

func (r *rpc) notify(method string, params any) error {
	return r.h.send(rpcMessage{Version: "2.0", Method: method, Params: params})
}

func (r *rpc) receive(line []byte) {
	message := gjson.ParseBytes(line)
	id, method, failure := message.Get("id"), message.Get("method").Str, message.Get("error")
	if method == "" {
		result, why := message.Get("result"), cmp.Or(failure.Get("data.details").Str, failure.Get("message").Str, failure.Raw)
		if id.Str == promptID {
			r.prompted(result, why)
		}
		r.calls.settle(id.String(), result, why)
		return
	}
	reply := rpcMessage{Version: "2.0", ID: json.RawMessage(id.Raw), Result: r.handle(method, message.Get("params"))}
	if reply.Result == nil {
		reply.Error = &rpcError{Code: -32601, Message: "ggboss does not offer " + method}
	}
	if id.Exists() {
		go func() { _ = r.h.send(reply) }() // never blocks reading; a broken pipe shows as an exit
	}
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textParts(text string) []textPart { return []textPart{{"text", text}} }

type clientInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}
