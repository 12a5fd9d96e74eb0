// ggboss is a terminal workspace for running many coding agents at once.
package main

import (
	"os"

	"ggboss/app"
)

func main() { os.Exit(app.Main(os.Args)) }
