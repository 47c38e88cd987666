#include "models/gain/eval/score_record.h"

#include "io/fs/checksum.h"

#include <string.h>

static const char *const TALLY_NAMES[TALLY_COUNT] = {"correct", "top5", "set_chosen"};
static const char CORRECT_BITS[] = "correct images";

heed_status counts_to_json(json_t *object, const char *key, const uint32_t *counts, size_t length,
                           heed_error *error) {
    json_t *array = json_array();
    if (json_object_set_new(object, key, array) != 0)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < length; i++)
        TRY(json_doc_append(array, json_integer(counts[i]), error));
    return HEED_OK;
}

bool counts_from_json(const json_t *object, const char *key, uint32_t *counts, size_t length) {
    const json_t *array = json_object_get(object, key);
    for (size_t i = 0; i < length; i++)
        counts[i] = (uint32_t)json_integer_value(json_array_get(array, i));
    return json_array_size(array) == length;
}

static checksum_text scores_checksum(const class_scores *scores, const feature_cache *cache) {
    return checksum_format(checksum(scores, scores_size(cache), 0));
}

heed_status scores_to_json(arena *owner, const class_scores *scores, const feature_cache *cache,
                           json_t **result, heed_error *error) {
    TRY(json_doc_pack(owner, result, error, "{s:s}", "checksum",
                      scores_checksum(scores, cache).text));
    for (answer_tally tally = 0; tally < TALLY_COUNT; tally++)
        TRY(counts_to_json(*result, TALLY_NAMES[tally], scores->counts[tally], HEED_CLASS_COUNT,
                           error));
    return counts_to_json(*result, CORRECT_BITS, scores->correct, correct_words(cache), error);
}

bool scores_from_json(const json_t *result, const feature_cache *cache, class_scores *scores) {
    for (answer_tally tally = 0; tally < TALLY_COUNT; tally++)
        counts_from_json(result, TALLY_NAMES[tally], scores->counts[tally], HEED_CLASS_COUNT);
    counts_from_json(result, CORRECT_BITS, scores->correct, correct_words(cache));
    return strcmp(json_doc_describe(json_object_get(result, "checksum")).text,
                  scores_checksum(scores, cache).text) == 0;
}
