# make leaks [COUNT=N] [SEED=N] [ENGINES="…"]: the engines judge the masks on 100,000 generated reads each.
.PHONY: leaks
leaks:
	@tools/setup build test
	@for engine in $(or $(ENGINES),postgres mysql mariadb sqlite mongodb); do \
		LEAKS_COUNT=$(or $(COUNT),100000) LEAKS_SEED=$(or $(SEED),2) VARIANT=release test/run --test-timeout=86400000 \
			--test-name-pattern="leak nothing .$$engine" test/mask/leaks.test.mjs || exit; \
	done
