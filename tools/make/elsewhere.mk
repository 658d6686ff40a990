# Checks against what other people run.
.PHONY: test-newest check-macos

# make test-newest [FILES="…"]: the tests, with the newest PostgreSQL and with Valkey in place of the system's servers.
test-newest:
	@tools/setup build test newest
	@AGENTDB_TEST_SERVERS= AGENTDB_TEST_POSTGRES=newest AGENTDB_TEST_REDIS=valkey test/run $(FILES)

# make check-macos: compiles agentdb.c for both kinds of Mac, against macOS's own headers. It links and runs nothing.
check-macos: build/agentdb.c
	@tools/setup build macos
	@tools/cross-macos $< $(LIBRARY_CFLAGS)
