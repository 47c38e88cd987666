#include "models/gain/study/costs.h"

#include "models/backbone/head.h"
#include "models/backbone/trunk.h"

double cost_of_extraction(const machine_rates *rates, double images, cluster_size cluster) {
    return rates->trunk_seconds +
           forecast_steps(&rates->steps[EXTRACTING], images / TRUNK_BATCH, cluster);
}

/* One rank measures the classes' similarity. */
double cost_of_design(const machine_rates *rates, double training_images, double validation_images,
                      cluster_size cluster) {
    const cluster_size lead = {1, cluster.cores, cluster.bandwidth};
    return rates->head_seconds +
           forecast_steps(&rates->steps[FORWARD], training_images / HEAD_BATCH, lead) +
           forecast_steps(&rates->steps[FORWARD], validation_images / HEAD_BATCH, cluster);
}

heed_status cost_of_training(const machine_rates *rates, const double *examples, size_t fits,
                             double holdout, cluster_size cluster, double *seconds,
                             heed_error *error) {
    SCOPED_ARENA(scratch);
    double *steps = ARENA_NEW(&scratch, double, fits);
    TRY(arena_check(&scratch, error));
    for (size_t fit = 0; fit < fits; fit++)
        steps[fit] = examples[fit] / HEAD_BATCH;
    step_profile step = rates->steps[TRAINING];
    profile_add(&step, &rates->steps[FORWARD], holdout / (1 - holdout));
    TRY(forecast_jobs(&step, steps, fits, cluster, seconds, error));
    *seconds += rates->head_seconds;
    return HEED_OK;
}

double cost_of_evaluation(const machine_rates *rates, double gains, double images,
                          cluster_size cluster) {
    return rates->head_seconds +
           forecast_steps(&rates->steps[SCORING], gains * images / HEAD_BATCH, cluster);
}
