/* Numbered tickets for work, which the threads of every rank take on demand.
 *
 * A thread of the lead's answers the other ranks, and adds their progress to the lead's meter. */
#ifndef HEED_ENGINE_MPI_SHARING_H
#define HEED_ENGINE_MPI_SHARING_H

#include "engine/core/arena.h"
#include "engine/core/progress.h"

typedef struct ticket_desk ticket_desk;

/* Every rank of the meter's runtime opens the desk, with the same first ticket. */
heed_status desk_open(arena *owner, progress_meter *meter, size_t first, ticket_desk **desk,
                      heed_error *error);

/* The lowest ticket that no thread has had. */
size_t desk_take(ticket_desk *desk);

/* Says that this rank has finished its work. The lead returns once all have, or once one has
 * failed, which ranks_check then reports. */
void desk_close(ticket_desk *desk);

#endif
