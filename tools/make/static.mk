# make static: build/agentdb-static, which needs nothing from the system that it runs on.

.PHONY: static
static:
	@tools/setup build static
	@$(MAKE) --no-print-directory build/agentdb-static

# Holds the name of the cached folder, so that another one rebuilds the program.
build/static/libraries: FORCE
	@prefix=$$(tools/static/libraries) && mkdir -p $(@D) && $(call refresh,echo "$$prefix")

# Code at a fixed address has nothing to relocate at start-up.
STATIC_CFLAGS := -std=c11 -Wall -Wextra -Wpedantic -O2 -fno-pie -fstack-protector-strong -D_FORTIFY_SOURCE=2 \
	-DAGENTDB_STATIC -DBSON_STATIC -DMONGOC_STATIC
# Functions that the files in tools/static stand in for.
STATIC_WRAPPED := CONF_modules_load_file_ex dlopen getaddrinfo pg_sha256_init pg_sha256_update pg_sha256_final
STATIC_LDFLAGS := -static -no-pie -Wl,--gc-sections $(STATIC_WRAPPED:%=-Wl,--wrap=%)
STATIC_LIBS := -lpq -lpgcommon_shlib -lpgport_shlib -lmariadbclient -lmongoc-static-1.0 -lbson-static-1.0 \
	-lsqlite3 -lhiredis -lyaml -lssl -lcrypto -lz -lresolv -lm -pthread
STATIC_PREFIX = $(file <build/static/libraries)

build/static/agentdb.o: build/agentdb.c build/static/libraries tools/make/static.mk
	@echo "CC $@"
	@$(CC) $(STATIC_CFLAGS) -isystem '$(STATIC_PREFIX)/include' -c $< -o $@

# With its symbols, for profilers. The linker warns of every look-up in glibc, which glibc.c has made safe.
build/static/agentdb: build/static/agentdb.o $(wildcard tools/static/*.c)
	@echo "LD $@"
	@$(CC) $(STATIC_CFLAGS) $^ -o $@ $(STATIC_LDFLAGS) -L'$(STATIC_PREFIX)/lib' $(STATIC_LIBS) \
		2>$@.log || { cat $@.log >&2; exit 1; }

build/agentdb-static: build/static/agentdb
	@strip -o $@ $<
