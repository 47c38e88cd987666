/* All that heed asks of MPI. Any thread may send and receive. A rank that waits sleeps, where MPI's
 * blocking calls would spin on a core that has other work. MPI ends the job if a message fails. */
#ifndef HEED_ENGINE_MPI_TRANSPORT_H
#define HEED_ENGINE_MPI_TRANSPORT_H

#include "engine/core/error.h"

#include <stdbool.h>
#include <stddef.h>

enum { LEAD_RANK = 0, ANY_RANK = -1 };

typedef enum { TAG_REQUEST, TAG_TICKET, TAG_RESULT, TAG_FAILURE } message_tag;

typedef struct {
    size_t rank, count;
    size_t neighbours; /* the ranks on this host that may use this one's cores, itself among them */
} rank_position;

heed_status transport_start(rank_position *position, heed_error *error);

void transport_stop(void);

/* From the lead to every rank. Sizes here are below 2 GiB. */
void transport_broadcast(void *data, size_t size);

void transport_send(int to, message_tag tag, const void *data, size_t size);

/* Returns the sender; or ANY_RANK once a rank has failed or *abandoned is set, which may be NULL.
 */
int transport_receive(int from, message_tag tag, void *data, size_t size,
                      const _Atomic bool *abandoned);

/* The rank that has sent this one a TAG_FAILURE, or ANY_RANK. A wait notices that message and ends.
 * From then on, the three calls above do nothing. */
int transport_failed_rank(void);

#endif
