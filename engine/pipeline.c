#include "engine/pipeline.h"

#include "engine/arena.h"
#include "engine/jobs.h"

typedef struct {
    const heed_runtime *runtime;
    const pipeline *stages;
    size_t slot_count;
    bool *filled;        /* [slots]; the addresses also stand for the slots in depend clauses */
    _Atomic bool *ended; /* [readers]; likewise for the readers */
    shared_failure failure;
} task_graph;

/* The thread that submits tasks also runs them, and submits none meanwhile. Three slots a thread
 * keep the others supplied until it is back. */
size_t pipeline_slot_count(const heed_runtime *runtime) {
    return 3 * (size_t)team_size(runtime);
}

static void read_slot(task_graph *graph, size_t reader, size_t slot) {
    graph->filled[slot] = graph->failure.status == HEED_OK && !graph->ended[reader];
    if (!graph->filled[slot])
        return;
    heed_error error;
    bool ended = false;
    const pipeline *stages = graph->stages;
    heed_status status = cancel_check(graph->runtime, &error);
    if (status == HEED_OK)
        status = stages->read(stages->shared, reader, slot, &ended, &error);
    failure_record(&graph->failure, status, &error);
    graph->ended[reader] = ended;
}

static bool has_work(const task_graph *graph, size_t slot) {
    return graph->filled[slot] && graph->failure.status == HEED_OK;
}

static void transform_slot(task_graph *graph, size_t slot) {
    heed_error error;
    const pipeline *stages = graph->stages;
    const size_t thread = (size_t)omp_get_thread_num();
    if (has_work(graph, slot))
        failure_record(&graph->failure, stages->transform(stages->shared, slot, thread, &error),
                       &error);
}

static void write_slot(task_graph *graph, size_t slot) {
    heed_error error;
    const pipeline *stages = graph->stages;
    if (has_work(graph, slot))
        failure_record(&graph->failure, stages->write(stages->shared, slot, &error), &error);
}

static void submit(task_graph *graph, size_t reader, size_t slot) {
    /* libgomp does not throttle blocked tasks, so wait here for the slot's previous round. */
#pragma omp taskwait depend(in : graph->filled[slot])
#pragma omp task depend(inout : graph->filled[slot], graph->ended[reader])
    read_slot(graph, reader, slot);
#pragma omp task depend(inout : graph->filled[slot])
    transform_slot(graph, slot);
#pragma omp task depend(inout : graph->filled[slot], graph->stages)
    write_slot(graph, slot);
}

static void submit_all(task_graph *graph) {
    size_t round = 0;
    for (bool reading = true; reading && graph->failure.status == HEED_OK;) {
        reading = false;
        for (size_t reader = 0; reader < graph->stages->readers; reader++) {
            if (graph->ended[reader])
                continue;
            submit(graph, reader, round++ % graph->slot_count);
            reading = true;
        }
    }
}

heed_status pipeline_run(const heed_runtime *runtime, const pipeline *stages, heed_error *error) {
    SCOPED_ARENA(scratch);
    task_graph graph = {.runtime = runtime,
                        .stages = stages,
                        .slot_count = pipeline_slot_count(runtime),
                        .failure.error = error};
    graph.filled = ARENA_NEW(&scratch, bool, graph.slot_count);
    graph.ended = ARENA_NEW(&scratch, _Atomic bool, stages->readers);
    TRY(arena_check(&scratch, error));

#pragma omp parallel num_threads(team_size(runtime))
#pragma omp masked /* libgomp frees only this thread's table of dependencies at the end */
    submit_all(&graph);
    return graph.failure.status;
}
