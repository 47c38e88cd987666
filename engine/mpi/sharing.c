#include "engine/mpi/sharing.h"

#include "engine/mpi/ranks.h"
#include "engine/mpi/transport.h"

#include <pthread.h>

typedef struct {
    enum { WANTS_TICKET, REPORTS, HAS_FINISHED } kind;
    progress_step progress;
} request;

struct ticket_desk {
    progress_meter *meter;
    _Atomic size_t next;
    pthread_t clerk;
    bool staffed;
    _Atomic bool abandoned;
};

static void *answer_requests(void *state) {
    ticket_desk *desk = state;
    for (size_t working = rank_count(desk->meter->runtime) - 1; working > 0;) {
        request asked;
        const int rank =
            transport_receive(ANY_RANK, TAG_REQUEST, &asked, sizeof asked, &desk->abandoned);
        if (rank == ANY_RANK)
            break;
        if (asked.kind == WANTS_TICKET)
            transport_send(rank, TAG_TICKET, &(size_t){desk->next++}, sizeof(size_t));
        progress_advance(desk->meter, asked.progress);
        working -= asked.kind == HAS_FINISHED;
    }
    return NULL;
}

static void ask(request asked) {
    transport_send(LEAD_RANK, TAG_REQUEST, &asked, sizeof asked);
}

static void relay_progress(progress_step step) {
    ask((request){REPORTS, step});
}

static void await_clerk(ticket_desk *desk) {
    if (desk->staffed)
        pthread_join(desk->clerk, NULL);
    desk->staffed = false;
}

static void abandon(void *state) {
    ticket_desk *desk = state;
    desk->abandoned = true;
    await_clerk(desk);
}

heed_status desk_open(arena *owner, progress_meter *meter, size_t first, ticket_desk **desk,
                      heed_error *error) {
    ticket_desk *fresh = *desk = ARENA_NEW(owner, ticket_desk, 1);
    TRY(arena_adopt(owner, fresh, abandon, error));
    fresh->meter = meter;
    fresh->next = first;
    if (!rank_leads(meter->runtime))
        meter->relay = relay_progress;
    if (!rank_leads(meter->runtime) || rank_count(meter->runtime) == 1)
        return HEED_OK;
    if (pthread_create(&fresh->clerk, NULL, answer_requests, fresh) != 0)
        return FAIL(error, HEED_SYSTEM, "cannot start a thread to answer the other ranks");
    fresh->staffed = true;
    return HEED_OK;
}

size_t desk_take(ticket_desk *desk) {
    if (rank_leads(desk->meter->runtime))
        return desk->next++;
    size_t ticket; /* a thread may get the answer to another's request, which serves as well */
    ask((request){WANTS_TICKET});
    transport_receive(LEAD_RANK, TAG_TICKET, &ticket, sizeof ticket, NULL);
    return ticket;
}

void desk_close(ticket_desk *desk) {
    if (!rank_leads(desk->meter->runtime))
        ask((request){HAS_FINISHED, desk->meter->unrelayed});
    desk->meter->relay = NULL;
    desk->meter->unrelayed = (progress_step){0};
    await_clerk(desk);
}
