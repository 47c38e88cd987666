#include "cli/timeline.h"

#include "engine/core/numbers.h"
#include "engine/sched/jobs.h"
#include "io/fs/file.h"

#include <stdlib.h>
#include <string.h>

/* About 150 MB. A longer run's file ends there, while its summary goes on counting. */
enum { MAX_EVENTS = 2000000, MAX_STAGES = 64 };

typedef struct {
    const char *name;
    double seconds;
} stage_total;

/* A process runs one command, so it has one timeline. */
static struct {
    arena memory;
    output_file *output;
    double started;
    int threads;
    size_t events, stage_count;
    stage_total stages[MAX_STAGES];
} timeline;

static void record_span(const heed_span *span, void *unused) {
    (void)unused;
    size_t stage = 0;
    while (stage < timeline.stage_count && strcmp(timeline.stages[stage].name, span->name) != 0)
        stage++;
    if (stage < MAX_STAGES) {
        timeline.stage_count = max_size(timeline.stage_count, stage + 1);
        timeline.stages[stage].name = span->name;
        timeline.stages[stage].seconds += span->end - span->start;
    }
    if (timeline.events++ < MAX_EVENTS)
        fprintf(timeline.output->stream,
                ",\n{\"name\":\"%s\",\"ph\":\"X\",\"pid\":1,\"tid\":%d,\"ts\":%.1f,\"dur\":%.1f}",
                span->name, span->thread + 1, 1e6 * (span->start - timeline.started),
                1e6 * (span->end - span->start));
}

heed_status timeline_start(const char *path, heed_runtime *runtime, heed_error *error) {
    output_file *output;
    TRY(output_open(&timeline.memory, path, &output, error));
    timeline.output = output;
    fputs("{\"traceEvents\":[\n"
          "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"heed\"}}",
          timeline.output->stream);
    timeline.started = omp_get_wtime();
    timeline.threads = team_size(runtime);
    runtime->on_span = record_span;
    return HEED_OK;
}

static int compare_longest_first(const void *a, const void *b) {
    return COMPARE(((const stage_total *)b)->seconds, ((const stage_total *)a)->seconds);
}

static void print_summary(void) {
    const double wall = omp_get_wtime() - timeline.started, total = wall * timeline.threads;
    double idle = total;
    qsort(timeline.stages, timeline.stage_count, sizeof(stage_total), compare_longest_first);
    fprintf(stderr, "trace: %.2f s on %d threads\n", wall, timeline.threads);
    for (size_t i = 0; i < timeline.stage_count; i++) {
        const stage_total stage = timeline.stages[i];
        fprintf(stderr, "  %-20s %9.3f s %5.1f%%\n", stage.name, stage.seconds,
                100 * stage.seconds / total);
        idle -= stage.seconds;
    }
    fprintf(stderr, "  %-20s %9.3f s %5.1f%%\n", "idle or untraced", idle, 100 * idle / total);
    if (timeline.events > MAX_EVENTS)
        fprintf(stderr, "trace: the file has the first %d of %zu spans\n", MAX_EVENTS,
                timeline.events);
}

heed_status timeline_finish(heed_error *error) {
    if (!timeline.output)
        return HEED_OK;
    print_summary();
    fputs("\n]}\n", timeline.output->stream);
    const heed_status status = output_commit(timeline.output, error);
    arena_release(&timeline.memory);
    return status;
}
