#include "models/gain/study/leak.h"

#include "io/fs/walk.h"
#include "models/gain/eval/overlap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    dev_t device;
    ino_t inode;
    double bytes;
} file_identity;

static int compare_identities(const void *first, const void *second) {
    const file_identity *a = first, *b = second;
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->inode, b->inode);
}

static heed_status list_input(const char *path, buffer *files, heed_error *error) {
    SCOPED_ARENA(scratch);
    FTS *walk;
    FTSENT *file;
    TRY(walk_open(&scratch, path, &walk, error));
    TRY(walk_next(walk, &file, error));
    while (file) {
        const struct stat *status = file->fts_statp;
        const file_identity identity = {status->st_dev, status->st_ino, (double)status->st_size};
        TRY(buffer_append(files, &identity, sizeof identity, error));
        TRY(walk_next(walk, &file, error));
    }
    return HEED_OK;
}

static heed_status list_files(const heed_extract_options *data, buffer *files, heed_error *error) {
    for (size_t i = 0; i < data->input_count; i++)
        if (!path_is_pipe(data->inputs[i]))
            TRY(list_input(data->inputs[i], files, error));
    return HEED_OK;
}

/* Files stand for images only roughly, so this is the smaller of their shares by number and size.
 */
static double shared_share(buffer *training, const buffer *validation) {
    const size_t size = sizeof(file_identity), count = validation->size / size;
    if (training->size == 0 || count == 0)
        return 0;
    qsort(training->data, training->size / size, size, compare_identities);
    double bytes = 0, shared_bytes = 0, shared = 0;
    for (const file_identity *file = validation->data, *end = file + count; file < end; file++) {
        const bool found =
            bsearch(file, training->data, training->size / size, size, compare_identities);
        bytes += file->bytes;
        shared_bytes += found * file->bytes;
        shared += found;
    }
    return fmin(shared / (double)count, shared_bytes / bytes);
}

heed_status check_inputs_apart(const heed_extract_options data[DATA_ROLES], const char *settings,
                               heed_error *error) {
    const heed_extract_options *train = &data[TRAINING_DATA], *val = &data[VALIDATION_DATA];
    /* Two patterns may take different images from the same files. And with a training cache at
     * hand, the exact check comes soon enough. */
    if (strcmp(train->match ? train->match : "", val->match ? val->match : "") != 0 ||
        path_exists(path_join(train->out, CACHE_INDEX).text))
        return HEED_OK;
    SCOPED_BUFFER(training);
    SCOPED_BUFFER(validation);
    TRY(list_files(train, &training, error));
    TRY(list_files(val, &validation, error));
    const double share = shared_share(&training, &validation);
    if (share > MOST_OVERLAP)
        return FAIL(error, HEED_BAD_INPUT,
                    "%s: %.0f%% of val's files are train's too, and the most is %g%%; validation "
                    "needs other images",
                    settings, 100 * share, 100 * MOST_OVERLAP);
    return HEED_OK;
}
