/* heed_study_demo: shards of drawn pictures, a settings file, and then an ordinary study. */
#include "engine/core/progress.h"
#include "engine/sched/jobs.h"
#include "io/archive/tar_writer.h"
#include "io/store/folder.h"
#include "models/gain/study/drawings.h"

#include <heed/study.h>

#include <inttypes.h>

#define SETTINGS_FILE "study.ini"

typedef struct {
    const char *file;
    size_t first, count; /* each class's pictures, by number */
} demo_shard;

static const demo_shard SHARDS[] = {{"pictures/train-0.tar", 0, 20},
                                    {"pictures/train-1.tar", 20, 20},
                                    {"pictures/val.tar", 40, 20}};
enum { SHARD_COUNT = sizeof SHARDS / sizeof *SHARDS };

static const char SETTINGS[] = "# The demo's study. Change it, and run: heed run study.ini\n"
                               "train = pictures/train-*.tar\n"
                               "val = pictures/val.tar\n"
                               "out = run\n"
                               "seed = %" PRIu64 "\n";

typedef struct {
    const char *out;
    uint64_t seed;
    progress_meter meter;
} illustrator;

static heed_status draw_shard(void *state, size_t job, size_t worker, heed_error *error) {
    (void)worker;
    illustrator *work = state;
    const demo_shard *shard = &SHARDS[job];
    SCOPED_ARENA(scratch);
    tar_writer tar;
    TRY(tar_open(&scratch, path_join(work->out, shard->file).text, &tar, error));
    for (size_t number = shard->first; number < shard->first + shard->count; number++)
        for (size_t subject = 0; subject < DRAWN_CLASSES; subject++) {
            SCOPED_BUFFER(png);
            random_stream stream =
                random_open(work->seed, "picture", number * DRAWN_CLASSES + subject);
            TRY(draw_picture(subject, &stream, &png, error));
            TRY(tar_add(&tar, path_format("%s_%03zu.png", drawn_class_id(subject), number).text,
                        (byte_span){png.data, png.size}, error));
            progress_add(&work->meter, 1, 1);
        }
    return tar_commit(&tar, error);
}

static heed_status prepare(const char *out, uint64_t seed, const heed_runtime *runtime,
                           heed_error *error) {
    SCOPED_ARENA(scratch);
    output_folder folder;
    product inputs = {.record = "pictures/pictures.json", .files = {SETTINGS_FILE}};
    size_t pictures = 0;
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        inputs.files[1 + i] = SHARDS[i].file;
        pictures += SHARDS[i].count * DRAWN_CLASSES;
    }
    json_t *done;
    TRY(folder_open(&scratch, out, FOLDER_PROTECT, runtime, &folder, error));
    TRY(json_doc_pack(&scratch, &inputs.recipe, error, "{s:I}", "seed", (json_int_t)seed));
    TRY(product_claim(&scratch, &folder, &inputs, &done, error));
    if (done)
        return HEED_OK;

    illustrator work = {out, seed, progress_start(runtime, "draw", "pictures", (double)pictures)};
    TRY(jobs_run(runtime, SHARD_COUNT, draw_shard, &work, error));
    progress_finish(&work.meter);
    output_file *settings;
    TRY(output_open(&scratch, path_join(out, SETTINGS_FILE).text, &settings, error));
    fprintf(settings->stream, SETTINGS, seed);
    TRY(output_commit(settings, error));
    return product_finish(&folder, &inputs, json_true(), error);
}

heed_status heed_study_demo(const char *out, uint64_t seed, heed_study_outputs *outputs,
                            const heed_runtime *runtime, heed_error *error) {
    TRY(prepare(out, seed, runtime, error));
    return heed_study_run(path_join(out, SETTINGS_FILE).text, outputs, runtime, error);
}
