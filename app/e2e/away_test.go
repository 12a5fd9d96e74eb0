package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"ggboss/agents"
	"ggboss/agents/attention"
	"ggboss/agents/lane"
	"ggboss/app/e2e/mock"
	"ggboss/app/scripted"
	"ggboss/config"
)

const (
	owner, stranger = 42, 43
	botToken        = "123456:made-up-for-a-test"
)

// phone is the user's, and the session's Telegram.
type phone struct {
	*session
	*mock.Telegram
}

func (s *session) setUpPhone() phone {
	p := phone{s, &mock.Telegram{Token: botToken}}
	server := httptest.NewServer(p.Telegram)
	s.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.env = s.env.With(config.TelegramAPIVar, server.URL)
	s.pipe(fmt.Sprintf("%s\n%d\n", botToken, owner), "telegram").exits(0)
	return p
}

func (p phone) serve(args ...string) {
	p.Helper()
	serving := p.command(p.Context(), binary, append([]string{"serve"}, args...)...)
	remarks, err := serving.StderrPipe()
	p.must(err)
	p.must(serving.Start())
	p.Cleanup(func() { _ = serving.Wait() }) // it is killed
	first, _ := bufio.NewReader(remarks).ReadString('\n')
	p.holds("its first line", first, "Serving the team")
}

func (p phone) writes(text string) { p.Write(owner, `"text":`+string(config.CompactJSON(text))) }

func (p phone) replies(to mock.BotMessage, text string) {
	p.Write(owner, fmt.Sprintf(`"reply_to_message":{"message_id":%d},"text":%s`, to.ID, config.CompactJSON(text)))
}

func (p phone) with(parts ...string) []mock.BotMessage {
	sent, _ := p.Sent()
	return slices.DeleteFunc(sent, func(m mock.BotMessage) bool { return !holdsAll(m.Text, parts) })
}

func (p phone) gets(parts ...string) mock.BotMessage {
	p.Helper()
	p.until(fmt.Sprintf("%q on the phone", parts), func() (any, bool) { return p.with(), len(p.with(parts...)) > 0 })
	return p.with(parts...)[0]
}

func TestTheOwnerAloneChatsWithTheBossByPhone(t *testing.T) {
	s := start(t)
	s.try("serve").exits(3).prints("ggboss telegram")
	s.pipe("nonsense\n42\n", "telegram").exits(2).prints("not a bot token")
	p := s.setUpPhone()
	saved, err := os.Stat(s.home.Path(config.TelegramFile))
	s.must(err)
	equal(t, "the file's mode", saved.Mode().Perm(), 0o600)
	s.run("alerts", "test")
	p.gets("This is a test")
	s.env = s.env.With("SOME_KEY", "a-key-that-stays-here")
	s.boss()
	s.try("serve", "--bot-token", "1:wrong").exits(1).prints("token is refused")
	p.serve()
	s.try("serve").exits(3).prints("already runs")

	p.Write(stranger, `"text":"<<say:to a stranger>>"`)
	p.writes("<<say:<b>plain</b> a-key-that-stays-here>>")
	p.gets("<b>plain</b> $SOME_KEY")
	p.Write(owner, `"voice":{"file_id":"1"}`)
	p.gets("cannot listen")
	for command, answer := range map[string]string{
		"/help": "/scope NAME", "/status": "api", "/scope none": "one of: all, api, web", "/m": "The boss is on scripted", "/model_workers no:such": "no", "/down": "no such command",
	} {
		p.writes(command)
		p.gets(answer)
	}
	s.wait("boss", agents.Idle)
	p.writes("<<slow:60>>")
	s.shows("boss", "<<slow:60>>")
	s.wait("boss", agents.Working)
	p.writes("/cancel")
	s.wait("boss", agents.Idle)
	p.writes("/scope api")
	p.writes(dispatch("web", done) + dispatch("api", "swordfish "+done))
	p.gets("→ api: swordfish")
	p.gets("prompt_worker was refused")
	s.told("[event:worker_turn_complete]")
	s.wait("boss", agents.Idle)
	p.writes("/new")
	p.gets("new conversation")
	p.writes("<<say:after it>>")
	p.gets("after it")
	for _, message := range p.with() {
		equal(t, "the reader of "+message.Text, message.To, fmt.Sprint(owner))
	}
	equal(t, "answers to the stranger", len(p.with("to a stranger")), 0)
}

func TestTheInboxIsAnsweredByPhoneThroughOutagesAndKills(t *testing.T) {
	s := start(t)
	p := s.setUpPhone()
	s.boss()
	p.serve()
	p.Fail(http.StatusBadGateway, http.StatusTooManyRequests)
	long := "touch first # " + strings.Repeat("😀", 2500) + " its end"
	s.asks("api", "<<ask:"+long+">>")
	last := p.gets("its end")
	p.gets("api asks for permission", "touch first")
	s.until("its buttons", func() (any, bool) {
		last = p.with()[len(p.with())-1]
		return last, len(last.Buttons) > 0
	})
	s.crash()
	p.Press(stranger, last.Buttons["No"])
	p.Press(owner, last.Buttons["Yes"])
	s.untilFile("api/first")
	p.Press(owner, last.Buttons["No"])
	p.gets("has been answered or has changed")
	equal(t, "the dialog's keys", fmt.Sprint(s.records("api", scripted.DialogKey)), "[1]")

	s.addTask("web", "schema", "<<say:Which database?\\nStatus: BLOCKED>>")
	s.run("tasks", "run")
	question := p.gets("web has a question", "Which database?")
	s.kill(s.info().PID)
	p.replies(question, "Postgres. "+done)
	s.tasksAre("done")
	_, hasty := p.Sent()
	equal(t, "messages within a rate limit", hasty, 0)
	equal(t, "messages about the permission", len(p.with("api asks for permission")), 1)
}

func TestALaneIsSentBackAndLandedByPhone(t *testing.T) {
	s := start(t)
	p := s.setUpPhone()
	s.laneRepo("")
	s.addLane("greet", "<<write:hello.txt hi>>"+done)
	s.runTasks()
	p.serve()
	first := p.gets("greet has work to review", "sh check.sh", "+1")
	p.Press(owner, first.Buttons["Send back"])
	p.replies(p.gets("What shall greet be told?"), "<<write:more.txt more>>"+done)
	second := p.gets("greet has work to review", "more.txt")
	p.Press(owner, first.Buttons["Land it on main"])
	p.gets("has been answered or has changed")
	s.laneIs("greet", lane.Review)
	p.Press(owner, second.Buttons["Land it on main"])
	p.gets("greet: Landed on main")
	s.tasksAre("done")
	equal(t, "what has landed", s.shell("git show --format= --name-only main"), "hello.txt\nmore.txt\n")
}

func TestItemsArePushedOnceWhenNobodyTypes(t *testing.T) {
	s := start(t)
	var mu sync.Mutex
	var pushed []string
	failures := []int{http.StatusBadGateway, http.StatusTooManyRequests}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if len(failures) > 0 {
			w.WriteHeader(failures[0])
			failures = failures[1:]
			return
		}
		body, _ := io.ReadAll(r.Body)
		pushed = append(pushed, r.Header.Get("Title")+": "+strings.Split(string(body), "\n")[0])
	}))
	defer server.Close()
	got := func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(pushed, "; ")
	}
	awayAfter := func(wait string) {
		s.write(s.home.Path("config.toml"), fmt.Sprintf("[alerts]\npush = %q\naway_after = %q\n", server.URL, wait))
	}
	s.try("alerts", "test").exits(3).prints("nothing is set up")
	awayAfter("1h")
	s.hitch("a")
	s.hitch("b")
	s.attach(desk, "a").sees("2 idle")
	s.asks("a", "<<ask:touch at-the-desk>>")
	s.run("send", "b", "--wait", "<<slow:1>>")
	s.chooses(s.waitsFor(attention.Permission), "Yes")
	s.wait("a", agents.Idle)

	s.asks("a", "<<ask:touch first>>")
	awayAfter("1s")
	const first = "a asks for permission: touch first"
	s.until("a push", func() (any, bool) { return got(), got() == first })
	s.run("send", "b", "--wait", "it is noted")
	s.crash()
	s.asks("b", "<<ask:touch second>>")
	s.until("the next push", func() (any, bool) { return got(), got() == first+"; b asks for permission: touch second" })
}

func TestPushesSuitTheRealNtfy(t *testing.T) {
	s := start(t)
	ntfy, err := exec.LookPath("ntfy")
	if err != nil {
		t.Skip(err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	address := free.Addr().String()
	s.must(free.Close())
	s.write("ntfy.yml", "")
	server := s.command(t.Context(), ntfy, "serve", "--config", s.path("ntfy.yml"), "--listen-http", address)
	s.must(server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // it is killed
	topic := "http://" + address + "/topic"
	s.write(s.home.Path("config.toml"), fmt.Sprintf("[alerts]\npush = %q\n", topic))
	s.untilPrints([]string{"alerts", "test"}, "Sent by push")
	s.hitch("w")
	s.asks("w", "<<ask:touch 世界 # "+strings.Repeat("界", 3000)+">>")
	s.until("the item", func() (any, bool) {
		response, err := http.Get(topic + "/json?poll=1&since=latest")
		s.must(err)
		defer func() { _ = response.Body.Close() }()
		var got struct {
			Title, Message string
			Priority       int
		}
		err = json.NewDecoder(response.Body).Decode(&got)
		return got, err == nil && got.Title == "w asks for permission" && got.Priority == 4 && holdsAll(got.Message, []string{"touch 世界", "(cut)"})
	})
}
