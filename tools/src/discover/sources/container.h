/* One compose service, and the database that its image would start. */
#ifndef AGENTDB_DISCOVER_SOURCES_CONTAINER_H
#define AGENTDB_DISCOVER_SOURCES_CONTAINER_H

#include "discover/scan.h"

/* Its texts have their references resolved. */
typedef struct {
    Service service;
    const char *source;
    Str image, command;
    Variables environment;
    Variables stated; /* the names under "environment", which no env_file replaces */
    bool has_dependencies, uses_host_network;
    bool is_inherited; /* the file that is being read says nothing about it */
} Container;

/* Adds the service to the scan, with the database that it is or else those that its environment names.
 * secrets has the path of each secret's file. */
INTERNAL void container_add(Scan *, Container *, const Variables *secrets);

#endif
