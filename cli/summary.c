#include "cli/summary.h"

#include "engine/core/error.h"
#include "engine/core/numbers.h"

#include <heed/gain.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_accuracies(double base, double attended) {
    if (isnan(base))
        printf("  %8s %8s %7s", "-", "-", "-");
    else
        printf("  %8.3f %8.3f %+7.3f", base, attended, attended - base);
}

heed_status print_results(const char *path, heed_error *error) {
    heed_result *results;
    size_t count, width = strlen("set");
    TRY(heed_read_results(path, &results, &count, error));
    for (size_t i = 0; i < count; i++)
        width = max_size(width, strlen(results[i].set));

    printf("%*s %4s  %25s  %25s\n", (int)width, "", "", "accuracy in set", "accuracy out of set");
    printf("%-*s %4s", (int)width, "set", "size");
    for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
        printf("  %8s %8s %7s", "base", "attended", "change");
    puts("  converged");
    for (const heed_result *result = results; result < results + count; result++) {
        printf("%-*s %4.0f", (int)width, result->set, result->properties[HEED_SIZE]);
        for (heed_test test = 0; test < HEED_TEST_COUNT; test++)
            print_accuracies(result->base[test], result->accuracy[test]);
        printf("  %9s\n", isnan(result->converged) ? "-" : result->converged > 0 ? "yes" : "no");
    }
    free(results);
    return HEED_OK;
}
