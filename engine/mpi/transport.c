#include "engine/mpi/transport.h"

static _Atomic int failed_rank = ANY_RANK;

int transport_failed_rank(void) {
    return failed_rank;
}

#ifdef WITH_MPI

#include "engine/core/numbers.h"

#include <mpi.h>
#include <sched.h>
#include <unistd.h>

enum { SHORTEST_NAP = 20, LONGEST_NAP = 2000 }; /* microseconds */

static void listen_for_failure(void) {
    int found;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_FAILURE, MPI_COMM_WORLD, &found, &status);
    if (found)
        failed_rank = status.MPI_SOURCE;
}

/* Returns whether the request was completed. If not, it is still pending. */
static bool await(MPI_Request *request, MPI_Status *status, const _Atomic bool *abandoned) {
    for (size_t nap = SHORTEST_NAP;; nap = min_size(nap + nap / 4, LONGEST_NAP)) {
        int done;
        MPI_Test(request, &done, status);
        if (!done)
            listen_for_failure();
        if (done || failed_rank != ANY_RANK || (abandoned && *abandoned))
            return done;
        usleep((useconds_t)nap);
    }
}

static size_t count_neighbours(void) {
    MPI_Comm host;
    int ranks, own;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &ranks);
    MPI_Comm_rank(host, &own);
    size_t neighbours = 0;
    cpu_set_t mine = {0};
    sched_getaffinity(0, sizeof mine, &mine);
    for (int rank = 0; rank < ranks; rank++) {
        cpu_set_t theirs = mine;
        MPI_Bcast(&theirs, sizeof theirs, MPI_BYTE, rank, host);
        CPU_AND(&theirs, &theirs, &mine);
        neighbours += rank == own || CPU_COUNT(&theirs) > 0;
    }
    MPI_Comm_free(&host);
    return neighbours;
}

heed_status transport_start(rank_position *position, heed_error *error) {
    int provided, rank, count;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        return FAIL(error, HEED_SYSTEM, "this MPI library was built without support for threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    *position = (rank_position){(size_t)rank, (size_t)count, count_neighbours()};
    return HEED_OK;
}

void transport_stop(void) {
    MPI_Finalize();
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not follow requests into `await`. */

/* A broadcast cannot be cancelled, and would go on using `data` after the return. So it begins only
 * once a barrier has shown that every rank will take part. */
void transport_broadcast(void *data, size_t size) {
    MPI_Request request;
    if (failed_rank != ANY_RANK)
        return;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    if (!await(&request, MPI_STATUS_IGNORE, NULL))
        return;
    MPI_Ibcast(data, (int)size, MPI_BYTE, LEAD_RANK, MPI_COMM_WORLD, &request);
    if (!await(&request, MPI_STATUS_IGNORE, NULL))
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void transport_send(int to, message_tag tag, const void *data, size_t size) {
    MPI_Request request;
    if (failed_rank != ANY_RANK)
        return;
    MPI_Isend(data, (int)size, MPI_BYTE, to, tag, MPI_COMM_WORLD, &request);
    if (!await(&request, MPI_STATUS_IGNORE, NULL))
        MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int transport_receive(int from, message_tag tag, void *data, size_t size,
                      const _Atomic bool *abandoned) {
    MPI_Request request;
    MPI_Status status;
    if (failed_rank != ANY_RANK)
        return ANY_RANK;
    MPI_Irecv(data, (int)size, MPI_BYTE, from == ANY_RANK ? MPI_ANY_SOURCE : from, tag,
              MPI_COMM_WORLD, &request);
    if (await(&request, &status, abandoned))
        return status.MPI_SOURCE;
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return ANY_RANK;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

#else /* Nothing starts, so the rest is never called. */

heed_status transport_start(rank_position *position, heed_error *error) {
    (void)position;
    return FAIL(error, HEED_BAD_ARGUMENT, "this heed was built without MPI; start it directly");
}

void transport_stop(void) {
}

void transport_broadcast(void *data, size_t size) {
    (void)data, (void)size;
}

void transport_send(int to, message_tag tag, const void *data, size_t size) {
    (void)to, (void)tag, (void)data, (void)size;
}

int transport_receive(int from, message_tag tag, void *data, size_t size,
                      const _Atomic bool *abandoned) {
    (void)tag, (void)data, (void)size, (void)abandoned;
    return from;
}

#endif
