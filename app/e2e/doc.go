// Package e2e tests the built binary as a user would: from a shell, and on a pty
// whose other end is an emulator. With the build tag "agents" it also runs the
// real CLIs, against the models in package mock.
package e2e
