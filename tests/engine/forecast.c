/* Each expected time is worked out by hand. */
#include "engine/sched/forecast.h"
#include "tests/support/support.h"

#include <math.h>

static double forecast(const step_profile *step, const double *steps, size_t jobs,
                       cluster_size cluster) {
    double seconds;
    ASSERT_OK(forecast_jobs(step, steps, jobs, cluster, &seconds, &test_error));
    return seconds;
}

#define ASSERT_SECONDS(actual, expected) cr_assert_float_eq((actual), (expected), 1e-3 * (expected))

Test(forecast, jobs_that_cannot_be_split_follow_the_list) {
    const step_profile step = {{{"all", 1, 2}}, 1, .bytes = 10};
    const double steps[] = {5, 4, 3, 3, 3};
    ASSERT_SECONDS(forecast(&step, steps, 5, (cluster_size){1, 1, INFINITY}), 36);
    ASSERT_SECONDS(forecast(&step, steps, 5, (cluster_size){1, 2, INFINITY}), 20); /* 5 3 | 4 3 3 */
    ASSERT_SECONDS(forecast(&step, steps, 5, (cluster_size){2, 1, INFINITY}), 20);
    ASSERT_SECONDS(forecast(&step, steps, 5, (cluster_size){1, 64, INFINITY}), 10);
    ASSERT_SECONDS(forecast(&step, steps, 5, (cluster_size){1, 64, 1}), 180); /* by its bytes */
}

Test(forecast, idle_threads_join_the_last_job) {
    step_profile step = {0};
    for (int task = 0; task < 3; task++)
        profile_record(&(heed_span){"layer", .start = task, .end = task + 1}, &step);
    profile_close(&step, 4);
    ASSERT_SECONDS(profile_seconds(&step, 2), 3); /* two rounds, and the serial second */
    ASSERT_SECONDS(forecast(&step, (double[]){10, 4}, 2, (cluster_size){1, 2, INFINITY}),
                   4 * 4 + 6 * 3);
    ASSERT_SECONDS(forecast_steps(&step, 9, (cluster_size){2, 2, INFINITY}), 3 * 4);
}
