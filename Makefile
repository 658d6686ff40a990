# make          regenerates agentdb.c and builds ./agentdb
# make demo     installs what the build needs, then shows a read running and a write refused
# make check    the tests that need no server, on a build that one edit costs little
# make test     installs what the tests need, then runs them against throwaway servers
# tools/docs/building.md describes the rest.

CFLAGS ?= -O2
PKG_CONFIG ?= pkg-config
# Parts to leave out of ./agentdb, as in: make OMIT="MONGODB REDIS"
OMIT ?=
# late: an engine's library is loaded when that engine is first used, where the system can. early: all are linked.
LINK ?= late

.PHONY: all check clean current demo libraries lint test FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

all: agentdb

# ---- Client libraries: each part's pkg-config name, and the Debian package that provides it.

# Homebrew keeps several of them off pkg-config's path. Loading late needs an ELF system.
FORMULAE := pkgconf sqlite libpq mariadb-connector-c mongo-c-driver hiredis openssl@3 libyaml
ifeq ($(shell uname -s),Darwin)
HOMEBREW_PREFIX := $(or $(HOMEBREW_PREFIX),$(shell brew --prefix 2>/dev/null))
KEGS := $(shell printf '%s:' $(FORMULAE:%=$(HOMEBREW_PREFIX)/opt/%/lib/pkgconfig))
PKG_CONFIG := env PKG_CONFIG_PATH=$(KEGS)$(PKG_CONFIG_PATH) $(PKG_CONFIG)
LINK := early
INSTALL_THEM := brew install $(FORMULAE)
else
INSTALL_THEM := tools/setup build
endif

installed = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo $(1))
either = $(or $(call installed,$(1)),$(call installed,$(2)),$(1))

library.SQLITE := sqlite3
library.POSTGRES := libpq openssl
library.MYSQL := $(call either,libmariadb,mysqlclient) openssl
library.MONGODB := $(call either,libmongoc-1.0,mongoc2) openssl
library.REDIS := hiredis openssl
library.YAML := yaml-0.1

package.sqlite3 := libsqlite3-dev
package.libpq := libpq-dev
package.libmariadb := libmariadb-dev
package.libmongoc-1.0 := libmongoc-dev
package.hiredis := libhiredis-dev
package.openssl := libssl-dev
package.yaml-0.1 := libyaml-dev

PARTS := $(filter-out $(OMIT),SQLITE POSTGRES MYSQL MONGODB REDIS YAML)
LIBRARIES := $(sort $(foreach part,$(PARTS),$(library.$(part))))
# The libraries' headers count as the system's, so that our warnings do not apply to them.
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -pthread
MISSING = $(strip $(if $(shell command -v $(firstword $(CC))),,gcc) $(if $(shell command -v $(lastword $(PKG_CONFIG))),,pkg-config) \
	$(foreach name,$(LIBRARIES),$(if $(call installed,$(name)),,$(package.$(name)))))

# The same for loading late, as PART=PACKAGE,PACKAGE.
comma := ,
LATE := $(if $(filter late,$(LINK)),$(if $(filter SQLITE,$(PARTS)),sqlite=sqlite3) \
	$(if $(filter POSTGRES,$(PARTS)),postgres=libpq) \
	$(if $(filter MYSQL,$(PARTS)),mysql=$(firstword $(library.MYSQL))) \
	$(if $(filter MONGODB,$(PARTS)),mongodb=$(firstword $(library.MONGODB))$(comma)openssl) \
	$(if $(filter REDIS,$(PARTS)),redis=hiredis) $(if $(filter YAML,$(PARTS)),yaml=yaml-0.1) \
	$(if $(filter openssl,$(LIBRARIES)),openssl=openssl))
LATE_FLAGS := -fplt -rdynamic -Wl,-z,lazy,--unresolved-symbols=ignore-in-object-files,--exclude-libs,modules.a -ldl
PROGRAM_LIBS = $(if $(shell cat build/late.h),$(LATE_FLAGS) $(filter -Wl%,$(LIBRARY_LIBS)) -lm -pthread,$(LIBRARY_LIBS))

libraries:
	@missing='$(MISSING)'; [ -z "$$missing" ] || { \
		echo "These packages are missing (by their Debian names): $$missing"; \
		echo 'Install them with "$(INSTALL_THEM)", or leave parts out, as in: make OMIT="MONGODB REDIS"'; \
		exit 1; } >&2

# ---- The product

BASE_CFLAGS := -std=c11 -Wall -Wextra -Wpedantic $(OMIT:%=-DAGENTDB_OMIT_%) $(LIBRARY_CFLAGS)

# Writes a command's output to the target, whose time changes only when its content does.
refresh = mkdir -p $(@D) && new=$@.$$$$ && { $(1) >$$new || { rm -f $$new; exit 1; }; } && \
	if cmp -s $$new $@; then rm $$new; else mv $$new $@; fi

build/agentdb.c: FORCE
	@$(call refresh,tools/amalgamate)

# Everything compiled depends on this file, so another compiler or other switches rebuild it.
build/flags: FORCE | libraries
	@$(call refresh,echo '$(CC) $(BASE_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(SANITIZE)')

build/late: FORCE | libraries
	@$(call refresh,echo '$(LATE) $(shell $(PKG_CONFIG) --modversion $(LIBRARIES) 2>/dev/null)')

build/late.h: tools/late-libraries build/late build/flags
	@CC='$(CC)' LATE_FLAGS='$(CFLAGS) $(LDFLAGS) $(LATE_FLAGS)' PKG_CONFIG='$(PKG_CONFIG)' $< $(LATE) >$@

agentdb.c: build/agentdb.c FORCE
	@$(call refresh,cat $<)

agentdb: agentdb.c build/late.h
	$(CC) $(BASE_CFLAGS) -include build/late.h $(CPPFLAGS) $(CFLAGS) $< -o $@ $(LDFLAGS) $(PROGRAM_LIBS)

# ---- Variants for development: build/VARIANT/agentdb, and build/VARIANT/NAME for test/programs/NAME.c

VARIANTS := debug release asan tsan
flags.debug := -O0 -g
flags.release := -O2
# Undefined behaviour traps, and AddressSanitizer says where. Messages of its own would triple each process's start.
SANITIZE := -g1 -fsanitize=address,undefined -fsanitize-undefined-trap-on-error
flags.asan := -O0 $(SANITIZE)
flags.tsan := -O0 -g1 -fsanitize=thread

MODULES := $(patsubst tools/src/%.c,%,$(filter-out %/main.c,$(sort $(shell find tools/src -name '*.c'))))
PROGRAMS := $(patsubst test/programs/%.c,%,$(wildcard test/programs/*.c))
MODULE_CFLAGS := $(BASE_CFLAGS) -Itools/src -I.

# Modules that embed other files are compiled from a copy that holds them.
EMBEDDING := $(patsubst tools/src/%.c,%,$(shell grep -rl --include='*.c' '/\* embed' tools/src))
build/embedded/%.c: tools/src/%.c FORCE
	@$(call refresh,tools/amalgamate $<)

# A unit is what makes one object: a module, or under a sanitizer a whole folder, which takes half the time in all.
# The modules of base stay apart, since a test program brings its own copy of one.
LARGE_UNITS := $(filter base/%,$(MODULES)) $(addsuffix all,$(sort $(dir $(filter-out base/%,$(MODULES)))))
units = $(if $(filter debug release,$(1)),$(MODULES),$(LARGE_UNITS))
modules_of = $(if $(filter %/all,$(1)),$(patsubst tools/src/%.c,%,$(filter-out %/main.c,$(wildcard tools/src/$(dir $(1))*.c))),$(1))
sources_of = $(foreach module,$(call modules_of,$(1)),$(if $(filter $(module),$(EMBEDDING)),build/embedded,tools/src)/$(module).c)
UNIT_SOURCES = $(addprefix -include ,$(filter-out $<,$(call sources_of,$*))) $<
.SECONDEXPANSION:

# The release variant is the one file that people get. The others are linked from modules, so that an edit costs little.
build/release/agentdb: build/agentdb.c build/late.h
	@mkdir -p $(@D) && echo "CC $@"
	@$(CC) $(BASE_CFLAGS) -include build/late.h -Werror $(flags.release) $< -o $@ $(LDFLAGS) $(PROGRAM_LIBS)

$(patsubst %,build/%/agentdb,$(filter-out release,$(VARIANTS))): build/%/agentdb: \
		build/%/objects/front/cli/main.o build/%/modules.a
	@$(CC) $(flags.$*) $^ -o $@ $(LDFLAGS) $(PROGRAM_LIBS)

define variant_rules
build/$(1)/objects/%.o: $$$$(call sources_of,$$$$*) build/flags
	@mkdir -p $$(@D)
	@$$(CC) $$(MODULE_CFLAGS) -Werror $$(flags.$(1)) -MMD -MP -c $$(UNIT_SOURCES) -o $$@

build/$(1)/objects/base/library.o: MODULE_CFLAGS += -include build/late.h
build/$(1)/objects/base/library.o: build/late.h

build/$(1)/modules.a: $$(patsubst %,build/$(1)/objects/%.o,$$(call units,$(1)))
	@rm -f $$@ && $$(AR) qcs $$@ $$^

# A program that needs more flags sets flags.NAME in a file under tools/make.
$$(PROGRAMS:%=build/$(1)/%): build/$(1)/%: test/programs/%.c build/$(1)/modules.a
	@echo "CC $$@"
	@$$(CC) $$(MODULE_CFLAGS) -Werror $$(flags.$(1)) -MMD -MP $$< build/$(1)/modules.a -o $$@ \
		$$(flags.$$*) $$(LDFLAGS) $$(LIBRARY_LIBS)

.PHONY: programs-$(1)
programs-$(1): $$(PROGRAMS:%=build/$(1)/%)

-include $$(patsubst %,build/$(1)/objects/%.d,$$(call units,$(1)) front/cli/main) $$(PROGRAMS:%=build/$(1)/%.d)
endef
$(foreach variant,$(VARIANTS),$(eval $(call variant_rules,$(variant))))

# ---- Everyday targets

demo:
	@tools/setup build demo
	@$(MAKE) --no-print-directory agentdb
	@tools/demo

test:
	@tools/setup build test
	@VARIANT=$${VARIANT:-release} test/run

check:
	@tools/setup build check
	@QUICK=1 test/run

lint:
	@tools/setup build lint
	@tools/lint

current: build/agentdb.c
	@cmp -s $< agentdb.c || { echo 'agentdb.c is out of date: run "make" and commit it.' >&2; exit 1; }

clean:
	rm -rf agentdb build

# Lets scripts ask for a value, as in: make -s print-LIBRARY_LIBS
print-%:
	@echo '$($*)'

-include $(sort $(wildcard tools/make/*.mk))
