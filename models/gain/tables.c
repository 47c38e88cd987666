#include "models/gain/tables.h"

#include "io/table.h"
#include "models/gain/results.h"
#include "models/gain/stages.h"

#include <math.h>
#include <string.h>

/* Each class weighs the same, with and without the gain. Such a mean is as precise as a plain one
 * over classes² / Σ 1/images trials, which is the number of images if the classes are even. */
static void average_classes(const feature_cache *val, const class_scores *base,
                            const scored_set *scored, heed_test test, heed_result *result) {
    double classes = 0, base_sum = 0, gain_sum = 0, reciprocal_sum = 0;
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const double images = (double)cache_class_size(val, label);
        if (images == 0 || scored->set->has[label] != (test == HEED_IN_SET))
            continue;
        classes++;
        base_sum += base->correct[label] / images;
        gain_sum += scored->scores.correct[label] / images;
        reciprocal_sum += 1 / images;
    }
    result->base[test] = classes > 0 ? base_sum / classes : NAN;
    result->accuracy[test] = classes > 0 ? gain_sum / classes : NAN;
    result->trials[test] = classes > 0 ? classes * classes / reciprocal_sum : NAN;
}

static heed_result summarise(const feature_cache *val, const class_scores *base,
                             const scored_set *scored) {
    heed_result result = {.epochs = scored->epochs};
    memcpy(result.set, scored->set->name, sizeof result.set);
    memcpy(result.group, scored->set->group, sizeof result.group);
    average_classes(val, base, scored, HEED_IN_SET, &result);
    average_classes(val, base, scored, HEED_OUT_OF_SET, &result);
    result.properties[HEED_DIFFICULTY] = 1 - result.base[HEED_IN_SET];
    result.properties[HEED_SIZE] = (double)set_size(scored->set);
    result.properties[HEED_SIMILARITY] = scored->similarity;
    return result;
}

static void write_class_rows(FILE *stream, const feature_cache *val, const class_scores *base,
                             const scored_set *scored) {
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++) {
        const bool inside = scored->set->has[label];
        if (cache_class_size(val, label) == 0 && !inside)
            continue;
        table_write_text(stream, scored->set->name);
        fprintf(stream, ",%s,%s,%zu,%u,%u\n", heed_class_id(label),
                TEST_NAMES[inside ? HEED_IN_SET : HEED_OUT_OF_SET], cache_class_size(val, label),
                base->correct[label], scored->scores.correct[label]);
    }
}

heed_status write_tables(const char *folder, const feature_cache *val, const class_scores *base,
                         const scored_set *sets, size_t count, heed_error *error) {
    SCOPED_ARENA(scratch);
    const result_list results = {ARENA_NEW(&scratch, heed_result, count), count};
    output_file *by_class;
    TRY(arena_check(&scratch, error));
    TRY(output_open(&scratch, path_join(folder, CLASS_RESULTS_FILE).text, &by_class, error));
    fputs("set,class,test,images,base_correct,correct\n", by_class->stream);
    for (size_t i = 0; i < count; i++) {
        results.rows[i] = summarise(val, base, &sets[i]);
        write_class_rows(by_class->stream, val, base, &sets[i]);
    }
    TRY(output_commit(by_class, error));
    return results_write(results, path_join(folder, RESULTS_FILE).text, error);
}
