package agents

import (
	"encoding/json"
	"strings"
	"testing"

	"ggboss/config"
)

func TestARedactedEventHoldsNoKeyAndLeavesTheOriginal(t *testing.T) {
	const key = "made-up-0123456789"
	env := config.Environment{"MY_API_KEY=" + key, "DB_PASSWORD=postgres", "SSH_KEY=/a/long/path/to/it", "PROJECT=a-long-plain-value"}
	said := "a " + key + " postgres /a/long/path/to/it a-long-plain-value"
	event := Event{
		Reason: said, Tool: &Tool{Subject: said}, Ending: &Ending{Reply: said, Error: said}, Message: &Message{From: Sender{Origin: FromSystem}, Text: said},
		Reading: &Reading{Evidence: said, Detail: said, Question: &Question{Subject: said, Text: said, Choices: []string{said}}},
	}
	screened, _ := json.Marshal(event.Redacted(env))
	original, _ := json.Marshal(event)
	if strings.Count(string(original), key) != 10 || string(screened) != strings.ReplaceAll(string(original), key, "$MY_API_KEY") {
		t.Fatalf("%s\nis screened as\n%s", original, screened)
	}
	if own := (Event{Message: &Message{From: Sender{Origin: FromUser}, Text: said}}).Redacted(env); own.Message.Text != said {
		t.Fatalf("the user's words became %q", own.Message.Text)
	}
}

func TestAHugeAnswerIsCutAndSaysSo(t *testing.T) {
	reply := Event{Ending: &Ending{Reply: strings.Repeat("世", maxReply/3+1)}}.Redacted(nil).Ending.Reply
	if reply != strings.Repeat("世", maxReply/3)+"… (cut)" {
		t.Fatalf("%d bytes, ending in %q", len(reply), reply[len(reply)-20:])
	}
}

func TestATailKeepsNoHalfOfAWord(t *testing.T) {
	var tail Tail
	rest := strings.Repeat("x", keptOutput-10)
	if _, _ = tail.Write([]byte("key: made-up-0123456789\n" + rest)); tail.String() != rest {
		t.Fatalf("it begins %.30q", tail.String())
	}
}
