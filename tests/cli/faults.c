/* After a kill or a full disk, the same command gives what an unbroken one does, bit for bit.
 * With HEED_THOROUGH set, as tests/stress/run does, every place is tried rather than a sample. */
#include "tests/support/faults.h"

#include "engine/core/random.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>

typedef struct {
    const char *before;    /* a shell command that makes its inputs */
    const char *arguments; /* everything that it writes is under out */
    unsigned sampling;     /* one place in this many is tried, unless thorough */
} job;

#define MODEL "resnet18" /* the quickest to load */
#define MAKE_CACHE "heed extract train --model " MODEL " --out cache"
#define DBM_TRAIN "dbm train --data shapes --count 500 --layers 8,30 --fields 7,0 --epochs 3 --out "
#define MAKE_DBM "heed " DBM_TRAIN "model"

static const job EXTRACT = {":", "extract train val --model " MODEL " --out out", 6};
static const job TRAIN = {
    MAKE_CACHE, "train --train cache --sets sets.csv --epochs 3 --holdout 0.5 --out out", 8};
static const job RUN = {":", "run study.ini", 24};
static const job DBM = {":", DBM_TRAIN "out/model.safetensors", 1};

static const int SIGNALS[] = {SIGKILL, SIGINT, SIGTERM};

static bool is_thorough(void) {
    return getenv("HEED_THOROUGH") != NULL;
}

/* Returns how long the job takes. */
static double run_unbroken(const job *work) {
    shell_ok("mkdir -p train/n01440764 train/n01443537 val; images='%s';"
             "cp \"$images\"/turned-[12].jpg train/n01440764; cp \"$images\"/turned-[34].jpg "
             "train/n01443537;"
             "cp \"$images\"/turned-5.jpg val/n01440764.jpg; cp \"$images\"/turned-6.jpg "
             "val/n01443537.jpg",
             answer("images"));
    scratch_file("sets.csv", "set,classes\nboth,tench goldfish\none,tench\n");
    scratch_file("study.ini", "train = train\nval = val\nsets = sets.csv\nout = out\nepochs = 3\n"
                              "allow_chance = yes\nholdout = 0.5\nmodel = " MODEL "\n");
    shell_ok("rm -rf cache model* unbroken out; %s", work->before);
    const fault_outcome outcome = run_with_fault(work->arguments, (fault_plan){0});
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    shell_ok("mv out unbroken");
    return outcome.seconds;
}

/* Records aside, a file under its final name is final; and so is all of a cache that opens. */
static void expect_nothing_half_done(const char *fault) {
    cr_assert_str_empty(shell("diff -rq -x '*.json' unbroken out | grep differ").out, "%s", fault);
    if (path_exists(scratch("out/cache.json")) && shell("heed info out").status == 0)
        shell_ok("diff -r -x 'journal*' -x '*.lease' unbroken out"); /* the next run clears both */
}

static void expect_the_unbroken_result(void) {
    shell_ok("diff -r unbroken out && rm -r out");
}

/* At each place */

typedef struct {
    unsigned sampling;
    json_t *seen; /* the set of places */
    json_t *met;  /* how often this attempt has made each call */
    const char *latest;
} sweep;

/* A place is a call on a file, for the first or the second time: a record is written twice. */
static bool is_new_place(const char *call, void *state) {
    sweep *places = state;
    const json_int_t time = json_integer_value(json_object_get(places->met, call)) + 1;
    json_object_set_new(places->met, call, json_integer(time));
    const char *place = text_of("%s #%d", call, (int)time);
    if (time > 2 || json_object_get(places->seen, place))
        return false;
    json_object_set_new(places->seen, place, json_true());
    places->latest = place;
    return json_object_size(places->seen) % places->sampling == 0;
}

/* Each attempt resumes the one before, and meets its fault at the next place. */
static void strike_each_place(const job *work, bool by_signal) {
    sweep places = {is_thorough() ? 1 : work->sampling, json_object(), json_object()};
    for (size_t attempt = 0;; attempt++) {
        const int signal = by_signal ? SIGNALS[attempt % COUNT_OF(SIGNALS)] : 0;
        json_object_clear(places.met);
        const fault_outcome outcome =
            run_with_fault(work->arguments, (fault_plan){signal, is_new_place, &places});
        if (!outcome.struck) {
            cr_assert(outcome.status == 0 && attempt > 0, "after %s: %s", places.latest,
                      outcome.err);
            break;
        }
        cr_expect(signal ? outcome.status == 128 + signal
                         : outcome.status == 1 && (strstr(outcome.err, "No space left on device") ||
                                                   strstr(outcome.err, "was the disk full?")),
                  "%s gave %d: %s", places.latest, outcome.status, outcome.err);
        expect_nothing_half_done(places.latest);
    }
    expect_the_unbroken_result();
    cr_log_info("%s at %zu places: heed %s", by_signal ? "killed" : "disk full",
                json_object_size(places.seen) / places.sampling, work->arguments);
    json_decref(places.seen);
    json_decref(places.met);
}

/* At random moments */

static void kill_at_random(const job *work, double seconds) {
    const size_t wanted = is_thorough() ? 50 : 1;
    random_stream stream = random_open(0, work->arguments, 0);
    size_t kills = 0, finishes = 0;
    for (bool finished = false; kills < wanted || !finished;) {
        const int signal = kills < wanted ? SIGNALS[kills % COUNT_OF(SIGNALS)] : 0;
        const fault_plan plan = {signal, .seconds = random_between(&stream, 0, seconds)};
        const fault_outcome outcome = run_with_fault(work->arguments, plan);
        finished = outcome.status == 0;
        cr_assert(finished || outcome.status == 128 + signal, "%s", outcome.err);
        if (finished)
            expect_the_unbroken_result();
        else
            expect_nothing_half_done("a kill");
        kills += !finished;
        finishes += finished;
    }
    cr_log_info("killed at %zu random moments, over %zu runs: heed %s", kills, finishes,
                work->arguments);
}

static void survive_everything(const job *work) {
    kill_at_random(work, run_unbroken(work));
    strike_each_place(work, true);
    strike_each_place(work, false);
}

Test(faults, extract) {
    survive_everything(&EXTRACT);
}

Test(faults, train) {
    survive_everything(&TRAIN);
}

Test(faults, run) {
    survive_everything(&RUN);
}

Test(faults, dbm_train) {
    survive_everything(&DBM);
}

Test(faults, dbm_study) {
    const job study = {":",
                       "dbm study shapes --out out --epochs 1 --seeds 1 --training-count 100 "
                       "--main-only --validation-count 2 --count 5",
                       64};
    run_unbroken(&study);
    strike_each_place(&study, false);
}

Test(faults, a_full_disk_in_the_other_commands) {
    const job others[] = {
        {MAKE_CACHE, "export cache --out out", 3},
        {":", "dbm data multi-shapes --count 20 --out out", 4},
        {MAKE_DBM, "dbm filters model --out out/filters.png", 1},
        {MAKE_DBM, "dbm sample model --out out/samples.png", 1},
        {MAKE_DBM, "dbm show model --data shapes --count 2 --out out/cycles.gif", 1},
        {MAKE_DBM, "dbm evaluate model --data shapes --count 9 --out out/scores.csv", 1},
        {MAKE_DBM, "dbm states model --data shapes --count 2 --out out", 4},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        run_unbroken(&others[i]);
        strike_each_place(&others[i], false);
    }
}
