#include "engine/sched/forecast.h"

#include "engine/core/arena.h"
#include "engine/core/numbers.h"
#include "engine/sched/jobs.h"

#include <math.h>
#include <string.h>

/* An assumption: what it costs to wake threads for a phase, and to hear that they are done. */
static const double SECONDS_TO_SPREAD = 50e-6;

static void add_phase(step_profile *profile, step_phase phase) {
    if (profile->count < MAX_PHASES)
        profile->phases[profile->count++] = phase;
    else
        profile->phases[MAX_PHASES - 1].seconds += phase.seconds;
}

void profile_record(const heed_span *span, void *profile) {
    step_profile *step = profile;
    for (step_phase *phase = step->phases; phase < step->phases + step->count; phase++)
        if (strcmp(phase->name, span->name) == 0) {
            phase->tasks++;
            phase->seconds += span->end - span->start;
            return;
        }
    add_phase(step, (step_phase){span->name, 1, span->end - span->start});
}

void profile_close(step_profile *profile, double seconds) {
    add_phase(profile, (step_phase){"serial", 1, fmax(0, seconds - profile_seconds(profile, 1))});
}

void profile_add(step_profile *profile, const step_profile *other, double weight) {
    for (const step_phase *phase = other->phases; phase < other->phases + other->count; phase++)
        add_phase(profile, (step_phase){phase->name, phase->tasks, weight * phase->seconds});
    profile->bytes += weight * other->bytes;
}

double profile_seconds(const step_profile *profile, size_t threads) {
    double seconds = 0;
    for (const step_phase *phase = profile->phases; phase < profile->phases + profile->count;
         phase++) {
        const size_t rounds = divide_up(phase->tasks, threads);
        seconds += phase->seconds * (double)rounds / (double)phase->tasks;
        seconds += rounds < phase->tasks ? SECONDS_TO_SPREAD : 0;
    }
    return seconds;
}

/* Steps a second for each of a node's running jobs, which share its threads and its bandwidth. */
static double pace(const step_profile *step, cluster_size cluster, size_t running) {
    const size_t each = cluster.cores / running, spare = cluster.cores % running;
    const double unhindered = (double)(running - spare) / profile_seconds(step, each) +
                              (double)spare / profile_seconds(step, each + 1);
    return fmin(unhindered, cluster.bandwidth / step->bytes) / (double)running;
}

/* Sets each worker's pace, which is 0 if it is idle, and returns the time until the next job ends.
 */
static double set_paces(const step_profile *step, cluster_size cluster, size_t workers,
                        const double *left, double *paces) {
    double soonest = INFINITY;
    for (size_t first = 0; first < cluster.nodes * workers; first += workers) {
        size_t running = 0;
        for (size_t worker = first; worker < first + workers; worker++)
            running += left[worker] >= 0;
        const double shared = running > 0 ? pace(step, cluster, running) : 0;
        for (size_t worker = first; worker < first + workers; worker++) {
            paces[worker] = left[worker] >= 0 ? shared : 0;
            soonest = left[worker] >= 0 ? fmin(soonest, left[worker] / shared) : soonest;
        }
    }
    return soonest;
}

heed_status forecast_jobs(const step_profile *step, const double *steps, size_t jobs,
                          cluster_size cluster, double *seconds, heed_error *error) {
    enum { IDLE = -1 };
    SCOPED_ARENA(scratch);
    const first_deal deal = deal_jobs(jobs, cluster.nodes, cluster.cores);
    const size_t workers = deal.ranks * deal.workers;
    double *left = ARENA_NEW(&scratch, double, workers),
           *paces = ARENA_NEW(&scratch, double, workers);
    TRY(arena_check(&scratch, error));
    for (size_t worker = 0; worker < workers; worker++) {
        const size_t job = first_job(deal, worker / deal.workers, worker % deal.workers);
        left[worker] = job < jobs ? steps[job] : IDLE;
    }
    *seconds = 0;
    for (size_t next = workers;;) {
        const double wait = set_paces(step, cluster, deal.workers, left, paces);
        if (isinf(wait))
            return HEED_OK;
        *seconds += wait;
        for (size_t worker = 0; worker < workers; worker++)
            if (paces[worker] > 0 && left[worker] / paces[worker] <= wait)
                left[worker] = next < jobs ? steps[next++] : IDLE;
            else if (paces[worker] > 0)
                left[worker] = fmax(0, left[worker] - wait * paces[worker]);
    }
}

double forecast_steps(const step_profile *step, double steps, cluster_size cluster) {
    const double on_each_node = steps / (double)cluster.nodes;
    /* Each round takes a whole step's time, unless all the work is less than that. */
    const double rounds = fmin(ceil(on_each_node / (double)cluster.cores), steps);
    return fmax(rounds * profile_seconds(step, 1), on_each_node * step->bytes / cluster.bandwidth);
}
