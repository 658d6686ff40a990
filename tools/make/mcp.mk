# make test-threads   the tests of the parts that run threads, under ThreadSanitizer
# make soak           many mixed MCP calls, watching memory, descriptors and server connections

.PHONY: soak test-threads

THREADED_TESTS += $(wildcard test/mcp/*.test.mjs)
SOAK_CALLS ?= 100000

test-threads:
	@tools/setup build test
	@$(MAKE) --no-print-directory -j2 build/tsan/agentdb build/tsan/approval
	@VARIANT=tsan test/run $(THREADED_TESTS)

soak:
	@tools/setup build test
	@SOAK_CALLS=$(SOAK_CALLS) VARIANT=$${VARIANT:-release} test/run --test-timeout=7200000 test/reliability/soak.mjs
