# make judge [COUNT=N] [SEED=N] [ENGINES="…"]: the engines judge the classifier on a million generated statements each.
.PHONY: judge
judge:
	@tools/setup build test
	@for engine in $(or $(ENGINES),postgres mysql mariadb sqlite redis mongodb); do \
		JUDGE_COUNT=$(or $(COUNT),1000000) JUDGE_SEED=$(or $(SEED),2) test/run --test-timeout=86400000 \
			--test-name-pattern="\($$engine\)" test/guard/judge.test.mjs || exit; \
	done
