#include "models/gain/study/survey.h"

#include "io/archive/samples.h"
#include "io/fs/inputs.h"

#include <heed/classes.h>

enum { COUNTED_BYTES = 1 << 30 };

static heed_status read_data(arena *owner, const heed_extract_options *data, input_list *inputs,
                             sample_rules *rules, heed_error *error) {
    TRY(inputs_resolve(owner, data->inputs, data->input_count, data->out, inputs, error));
    if (inputs->piped)
        return FAIL(error, HEED_BAD_ARGUMENT,
                    "a dry run cannot measure a pipe, which can be read only once");
    label_table *labels = data->labels ? ARENA_NEW(owner, label_table, 1) : NULL;
    TRY(arena_check(owner, error));
    *rules = (sample_rules){labels, data->match};
    return labels ? labels_read(owner, data->labels, labels, error) : HEED_OK;
}

typedef struct {
    size_t images, bytes;
    size_t passed_over; /* bytes before each input's first match, such as another split's */
    bool seen[HEED_CLASS_COUNT];
} image_tally;

static heed_status tally_input(const char *path, sample_rules rules, image_tally *tally,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_reader *reader;
    sample found;
    TRY(samples_open(&scratch, path, rules, &reader, error));
    TRY(samples_next(reader, &found, error));
    const size_t start = rules.match ? samples_position(reader) : 0, earlier = tally->bytes;
    tally->passed_over += start;
    while (found.place && tally->bytes < COUNTED_BYTES) {
        tally->images++;
        tally->seen[found.label] = true;
        tally->bytes = earlier + samples_position(reader) - start;
        TRY(samples_next(reader, &found, error));
    }
    return HEED_OK;
}

heed_status survey_size(const heed_extract_options *data, data_size *size, heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_rules rules;
    image_tally tally = {0};
    input_list inputs;
    TRY(read_data(&scratch, data, &inputs, &rules, error));
    _Atomic bool bare_numbers = false;
    rules.bare_numbers = &bare_numbers;
    for (size_t i = 0; i < inputs.count && tally.bytes < COUNTED_BYTES; i++)
        TRY(tally_input(inputs.paths[i], rules, &tally, error));
    if (bare_numbers && tally.bytes < COUNTED_BYTES)
        TRY(labeller_check_numbers(inputs.paths[0], tally.seen, error));
    *size = (data_size){(double)tally.images, 0};
    for (size_t label = 0; label < HEED_CLASS_COUNT; label++)
        size->classes += tally.seen[label];
    if (tally.bytes >= COUNTED_BYTES)
        *size = (data_size){size->images * (double)(inputs.bytes - tally.passed_over) /
                                (double)tally.bytes,
                            HEED_CLASS_COUNT};
    return HEED_OK;
}

heed_status survey_first_files(const heed_extract_options *data, size_t count, buffer *files,
                               heed_error *error) {
    SCOPED_ARENA(scratch);
    sample_rules rules;
    sample_reader *reader;
    input_list inputs;
    TRY(read_data(&scratch, data, &inputs, &rules, error));
    TRY(samples_open(&scratch, inputs.paths[0], rules, &reader, error));
    for (size_t i = 0; i < count; i++) {
        sample found;
        TRY(samples_next(reader, &found, error));
        const byte_span first = {files[0].data, files[0].size};
        const byte_span file = found.place ? found.file : first;
        TRY(buffer_append(&files[i], file.data, file.size, error));
    }
    return HEED_OK;
}
