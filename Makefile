export CGO_ENABLED := 0

.PHONY: build run
build:
	go build -trimpath -ldflags=-s -o ggboss .
