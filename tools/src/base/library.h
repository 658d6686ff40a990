/* Client libraries that are loaded on first use, since loading them all takes longer than most queries do.
 *
 * Only the Makefile's build does this (see tools/late-libraries): it leaves their functions unresolved, for the loader
 * to bind when each is first called. In a build that links them in the ordinary way, this does nothing. */
#ifndef AGENTDB_BASE_LIBRARY_H
#define AGENTDB_BASE_LIBRARY_H

#include "base/call.h"

/* Must come before any call into the libraries of that part: an engine's name, "openssl" or "yaml".
 * Safe from any thread. */
INTERNAL bool library_load(Call *, const char *part);

#endif
