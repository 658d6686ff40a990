# make test-changes [COUNT=N] [SEED=N]: random writes on every engine are counted, run and undone, and judged by dumps.
.PHONY: test-changes
test-changes:
	@tools/setup build test
	@CHANGE_COUNT=$(or $(COUNT),5000) CHANGE_SEED=$(or $(SEED),2) test/run --test-timeout=86400000 \
		test/change/sql.test.mjs test/change/keyed.test.mjs
