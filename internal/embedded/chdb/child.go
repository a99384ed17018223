package chdb

import (
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/ebitengine/purego"
)

// childArgument makes our own binary become the engine. The library and its arguments follow.
const childArgument = "--embedded-clickhouse"

// confineVariable tells the child to confine itself, and names the folder that it may write to.
const confineVariable = "CRAWLSIGHT_CHDB_CONFINE"

// RunIfChild turns the process into the engine, and never returns, if Start launched it for
// that. Call it first in main, and in the TestMain of tests that start an engine.
func RunIfChild() {
	if len(os.Args) < 3 || os.Args[1] != childArgument {
		return
	}
	go func() {
		// The parent holds the other end of standard input, so this ends when it does, however
		// it dies. The engine's files stay intact without a clean stop.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if err := callLibrary(os.Args[2], append([]string{"clickhouse"}, os.Args[3:]...)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func callLibrary(path string, args []string) error {
	runtime.LockOSThread()
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	var (
		setSignalHandlers func(enabled int32)
		commandLine       func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &setSignalHandlers,
		"chdb_query_cmdline":               &commandLine,
		"chdb_result_error":                &resultError,
	} {
		symbol, err := purego.Dlsym(library, name)
		if err != nil {
			return fmt.Errorf("%s is not libchdb %s: %w", path, version, err)
		}
		purego.RegisterFunc(function, symbol)
	}
	setSignalHandlers(0) // they would displace the Go runtime's
	releaseStartupPages()

	// Loading starts no thread, and the system's libraries can be anywhere, so confinement comes after loading.
	if dataDir := os.Getenv(confineVariable); dataDir != "" {
		if err := confine(dataDir); err != nil {
			return fmt.Errorf("cannot confine the engine: %w", err)
		}
	}

	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		argv[i] = &append([]byte(arg), 0)[0]
	}
	result := commandLine(int32(len(args)), &argv[0])
	runtime.KeepAlive(argv)
	if result != 0 && resultError(result) != "" {
		return fmt.Errorf("%s", resultError(result))
	}
	return nil
}
