/* A lock that needs nothing of a file system but files and their times.
 *
 * A contender puts a claim, an empty file, in the folder PATH.lease, and holds the lease if it then
 * finds no other there. It renews the claim each second. Every claim has a name of its own, so
 * removing a dead one cannot remove its successor. The name also tells a process on the same host
 * whether the holder lives. Other hosts take a minute without renewal for its death. */
#ifndef HEED_IO_FS_LEASE_H
#define HEED_IO_FS_LEASE_H

#include "engine/core/arena.h"

/* Takes the lease on `path` for the arena's lifetime; *taken is false if a live process has it.
 * `flocked` says that the caller has flock's lock on `path`. If another host's holder had that too,
 * it has most likely died, and the wait for its renewal is seconds rather than a minute. */
heed_status lease_try(arena *owner, const char *path, bool flocked, bool *taken, heed_error *error);

/* For a write to `path`. Fails if this process has lost a lease, as it may while it is suspended.
 */
heed_status leases_check(const char *path, heed_error *error);

#endif
