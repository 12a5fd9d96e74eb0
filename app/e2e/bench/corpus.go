package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A mark is one glyph that is in no text, so that a renderer which sends only
// the changed cells cannot split it.
const readyMark, doneMark = "Ψ", "Ω"

const (
	floodBytes   = 5_000_000
	historyLines = 10_000
	scaleLines   = 4_000
	burstLines   = 2_000

	// Lines stay under 80 columns, so that none wraps.
	lineWords      = 11
	plainLineBytes = lineWords * 7
)

// writeCorpus writes the texts that panes print. They are the same in every run.
func writeCorpus(dir string) error {
	random := rand.New(rand.NewPCG(1, 1))
	plain := func(text []byte) []byte {
		const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
		for range 6 {
			text = append(text, letters[random.IntN(len(letters))])
		}
		return text
	}
	sgr := func(text []byte) []byte {
		text = fmt.Appendf(text, "\x1b[%c;38;5;%dm", "134"[random.IntN(3)], random.IntN(256))
		return append(plain(text), "\x1b[0m"...)
	}
	cjk := func(text []byte) []byte {
		for range 3 {
			text = append(text, string(0x4e00+random.Int32N(0x51a0))...)
		}
		return text
	}
	for name, text := range map[string][]byte{
		"plain":   prose(plain, floodBytes),
		"sgr":     prose(sgr, floodBytes),
		"cjk":     prose(cjk, floodBytes),
		"history": prose(plain, historyLines*plainLineBytes),
		"scale":   prose(plain, scaleLines*plainLineBytes),
		"burst":   prose(plain, burstLines*plainLineBytes),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// prose returns the fewest whole lines that reach the size.
func prose(appendWord func([]byte) []byte, size int) []byte {
	var text []byte
	for len(text) < size {
		for range lineWords {
			text = append(appendWord(text), ' ')
		}
		text[len(text)-1] = '\n'
	}
	return text
}
