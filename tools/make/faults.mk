# make test-allocations   fails every allocation of a set of calls in turn, under AddressSanitizer

.PHONY: test-allocations

flags.starved := -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

test-allocations:
	@tools/setup build test
	@ALLOCATIONS=all VARIANT=$${VARIANT:-asan} test/run --test-timeout=7200000 test/reliability/allocations.test.mjs
