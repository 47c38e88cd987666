/* The whole gain study from one settings file. docs/commands.md lists the settings.
 *
 * These calls keep none of the caller's pointers, and give nothing to free. They fill the caller's
 * `outputs` or `plan`, which mean nothing after a failure. Any may run at once, from different
 * threads; but two that write to one folder give HEED_CONFLICT. */
#ifndef HEED_STUDY_H
#define HEED_STUDY_H

#include <heed/fetch.h>

#include <stdint.h>

HEED_BEGIN_C

typedef struct {
    heed_path results, report; /* results.csv, or a sweep's sweep.csv; report.html */
} heed_study_outputs;

/* Extracts, designs, trains, evaluates and reports. Finished work is skipped; what a changed
 * setting or input affects is moved to a `superseded` folder, and made again. */
heed_status heed_study_run(const char *settings, heed_study_outputs *outputs,
                           const heed_runtime *runtime, heed_error *error);

typedef struct {
    const char *stage; /* static, such as "train" */
    bool needed;       /* or else it is done, and the rest is zero */
    char work[96];     /* for people, such as "85 sets, assuming 82 epochs each" */
    double seconds, memory_bytes, disk_bytes;
} heed_stage_plan;

/* In order: the extraction of each cache, design, training, evaluation and the report. */
enum { HEED_STUDY_STAGES = 6 };

/* Says what heed_study_run would do, with estimates from a few seconds of the real work on the
 * real inputs. A sweep's stages sum over its places and cells. It fetches what that needs, and
 * writes nothing else. More threads than there are cores stand for a machine that has as many.
 * Since it measures time, other work in the process or on the machine raises its estimates. */
heed_status heed_study_plan(const char *settings, heed_stage_plan plan[HEED_STUDY_STAGES],
                            const heed_runtime *runtime, heed_error *error);

/* Draws synthetic pictures into the folder `out`, and runs a small study on them there. */
heed_status heed_study_demo(const char *out, uint64_t seed, heed_study_outputs *outputs,
                            const heed_runtime *runtime, heed_error *error);

HEED_END_C

#endif
