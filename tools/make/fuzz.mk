# make fuzz-short          every libFuzzer target in test/fuzz, for a fixed number of inputs
# make fuzz [SECONDS=N]    each of them for three minutes, or that long

.PHONY: fuzz fuzz-short fuzzers

FUZZERS := $(patsubst test/fuzz/%.c,build/fuzz/%,$(wildcard test/fuzz/*.c))
# With ARENA_LARGE at 1 every allocation is the sanitizer's own, so that it sees each one's bounds.
FUZZ_CC = clang $(MODULE_CFLAGS) -DARENA_LARGE=1 -Werror -O1 $(SANITIZE) -MMD -MP

build/fuzz/objects/%.o: $$(call sources_of,$$*) build/flags
	@mkdir -p $(@D)
	@$(FUZZ_CC) -fsanitize=fuzzer-no-link -c $(UNIT_SOURCES) -o $@

build/fuzz/modules.a: $(LARGE_UNITS:%=build/fuzz/objects/%.o)
	@rm -f $@ && $(AR) qcs $@ $^

$(FUZZERS): build/fuzz/%: test/fuzz/%.c build/fuzz/modules.a
	@echo "CC $@"
	@$(FUZZ_CC) -fsanitize=fuzzer $< build/fuzz/modules.a -o $@ $(LDFLAGS) $(LIBRARY_LIBS)

-include $(LARGE_UNITS:%=build/fuzz/objects/%.d) $(FUZZERS:=.d)

fuzzers: $(FUZZERS)

fuzz: export FUZZ_SECONDS = $(or $(SECONDS),180)
fuzz fuzz-short:
	@tools/setup build fuzz
	@$(MAKE) --no-print-directory -j2 fuzzers
	@PATH=$${XDG_CACHE_HOME:-$$HOME/.cache}/agentdb/nodejs/bin:$$PATH node --test --test-reporter=spec test/fuzz/run.mjs
