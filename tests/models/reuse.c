/* What becomes of a finished cache when its inputs, its settings or the decoder change. */
#include "tests/support/faults.h"
#include "tests/support/study.h"

#include <signal.h>
#include <stdlib.h>

#define EXTRACT "heed extract --model resnet18 "
#define CACHE "run/train-cache"
#define FISH "train/n01440764/"

static void write_settings(const char *more) {
    scratch_file("study.ini", text_of("val = val\nsets = sets.csv\nout = run\nmodel = resnet18\n"
                                      "allow_chance = yes\nepochs = 1\nholdout = 0\n%s\n",
                                      more));
}

/* Four training images, of two classes. `pool` has further ones. */
static void make_study(void) {
    shell_ok("mkdir -p " FISH " train/n01443537 val; cp -r '%s' pool; cp pool/turned-[12].jpg " FISH
             "; cp pool/turned-[34].jpg train/n01443537; cp pool/turned-5.jpg val/n01440764.jpg;"
             "cp pool/turned-6.jpg val/n01443537.jpg",
             answer("images"));
    scratch_file("sets.csv", "set,classes\none,tench\n");
    write_settings("train = train");
}

/* How many images passed through the network, by the progress that a command printed. */
static size_t computed(const char *said) {
    size_t count = 0;
    for (const char *line = said; (line = strstr(line, "extract: ")); line++)
        if (strstr(line, "done in") < strchr(line, '\n'))
            count += strtoul(line + strlen("extract: "), NULL, 10);
    return count;
}

/* Makes the change, runs the study, and returns what heed said. */
static const char *run_after(const char *change, size_t to_compute) {
    const char *said = shell_ok("%s; heed run study.ini 2>&1", change);
    cr_assert_eq(computed(said), to_compute, "%s: %s", change, said);
    return said;
}

static void expect_a_fresh_cache(const char *inputs) {
    shell_ok("rm -rf fresh; " EXTRACT
             "%s --out fresh; diff -r -x cache.json -x superseded fresh " CACHE,
             inputs);
}

/* Every file of the run but the caches' records and lists, with its inode and its time. */
static const char *snapshot(void) {
    return shell_ok("find run -type f ! -name cache.json ! -name skipped.csv ! -name .lock "
                    "-printf '%%p %%i %%T@\\n' | sort");
}

/* Leaves the record as a heed without versions of the decoder wrote it. */
static void forget_decoder(const char *cache) {
    shell_ok("sed -i '/\"decoder\":/d; /\"paths\":/d' %s/cache.json", cache);
}

Test(reuse, the_same_images_move_nothing_and_redo_nothing) {
    make_study();
    run_after(":", 6);
    const char *before = snapshot();
    const char *changes[] = {"touch " FISH "*", "cp -r train copy; rm -r train; mv copy train",
                             "echo notes >train/README.md"};
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        ASSERT_CONTAINS(run_after(changes[i], 0), CACHE ": its images are the same");
    forget_decoder(CACHE);
    ASSERT_CONTAINS(run_after(":", 0), "made with another decoder");
    cr_assert_null(strstr(run_after(":", 0), "reading the images"));
    cr_assert_str_eq(snapshot(), before);
}

Test(reuse, only_the_images_that_change_are_computed_and_the_change_is_told) {
    make_study();
    run_after(":", 6);
    ASSERT_CONTAINS(run_after("cp pool/turned-7.jpg " FISH, 1), "4 images as they were, 1 new");
    ASSERT_CONTAINS(run_after("mv " FISH "turned-1.jpg train/n01443537; mv " FISH "turned-2.jpg .;"
                              "mv train/n01443537/turned-3.jpg train/n01443537/3.jpg;"
                              "cp pool/turned-8.jpg " FISH "turned-2.jpg",
                              1),
                    "2 images as they were, 1 renamed, 1 in another class, 1 new, 1 gone");
    expect_a_fresh_cache("train");
    run_after("mv turned-2.jpg " FISH, 0); /* from a superseded cache */
    write_settings("train = train\nresize = squash");
    ASSERT_CONTAINS(run_after(":", 7), "made with another setting of resize");
    write_settings("train = train");
    run_after(":", 0);
    expect_a_fresh_cache("train");

    flip_bit(scratch(CACHE "/features.bin"), 1000);
    run_after("rm -r " CACHE "/superseded; touch " FISH "*", 1);
    expect_a_fresh_cache("train");
}

Test(reuse, a_new_decoder_redoes_the_images_whose_pixels_change) {
    make_study();
    const char *forms = answer("forms");
    run_after(text_of("cp '%s'/{RGBA.png,opaque.png,xmp.jpeg,RGB16.png} " FISH, forms), 10);
    shell_ok("cp -a " CACHE " held");
    forget_decoder(CACHE);
    run_after(":", 2);
    forget_decoder("held");
    const shell_result refused = shell(EXTRACT "train --out held");
    cr_assert_eq(refused.status, 1);
    ASSERT_CONTAINS(refused.err, "RGBA.png: its pixels are now read differently");
    shell_ok("heed info held --verify");
}

Test(reuse, an_input_that_is_empty_or_gone_costs_nothing) {
    make_study();
    run_after(":", 6);
    const char *before = snapshot();
    ASSERT_CONTAINS(run_after("mv train away; mkdir train other", 0), "train is empty or gone");
    cr_assert_eq(shell("echo notes >train/README; heed run study.ini").status, 1);
    cr_assert_eq(shell("rm -r train; " EXTRACT "other --out " CACHE).status, 1);
    write_settings("train = other"); /* not what the cache was made from */
    ASSERT_CONTAINS(shell("heed run study.ini").err, "holds no images");
    write_settings("train = absent");
    ASSERT_CONTAINS(shell("heed run study.ini").err, "absent: cannot open");
    write_settings("train = train");
    ASSERT_CONTAINS(run_after(":", 0), "train is empty or gone");
    run_after("mv away train", 0);
    cr_assert_str_eq(snapshot(), before);
}

Test(reuse, extract_confirms_the_same_images_and_refuses_others) {
    make_study();
    shell_ok(EXTRACT "train --out cache; cp -a cache kept; touch " FISH "*; " EXTRACT
                     "train --out cache");
    shell_ok("tar cf - -C train n0144{0764,3537} | " EXTRACT "- --out cache");
    const char *cases[][2] = {{"cp pool/turned-7.jpg " FISH, "turned-7.jpg: not in the cache"},
                              {"rm " FISH "turned-[17].jpg", "some images are gone"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const shell_result result = shell("%s; " EXTRACT "train --out cache", cases[i][0]);
        cr_assert_eq(result.status, 1);
        ASSERT_CONTAINS(result.err, "cache: was made with other inputs");
        ASSERT_CONTAINS(result.err, cases[i][1]);
    }
    shell_ok("diff -r -x cache.json cache kept; heed info cache --verify");
}

Test(reuse, unfinished_work_resumes_only_with_its_own_kernels) {
    kernel_set sets[HEED_ISA_AVX512];
    skip_unless(every_kernel_set(sets) > 1, "this CPU has one set of kernels");
    make_study();
    shell_ok("for n in $(seq 7); do tar cf $n.tar train; done; head -c 9000 1.tar >8.tar");
    cr_assert_eq(shell(EXTRACT "?.tar --threads 1 --kernels baseline --out cache").status, 1);
    ASSERT_CONTAINS(shell(EXTRACT "?.tar --threads 1 --kernels baseline --out cache").err,
                    "resuming");
    ASSERT_CONTAINS(shell_ok(EXTRACT "1.tar --out cache 2>&1"), "the work of other kernels");
    shell_ok(EXTRACT "1.tar --out fresh; diff -r cache fresh");
}

/* Counts down the renames of the training cache's files. */
static bool is_chosen_rename(const char *call, void *left) {
    return strstr(call, "rename") && strstr(call, "train-cache") && (*(int *)left)-- == 0;
}

Test(reuse, a_kill_while_one_cache_replaces_another_loses_no_features) {
    make_study();
    run_after(":", 6);
    shell_ok("mv run first; cp pool/turned-7.jpg " FISH "; " EXTRACT "train --out fresh");
    int moment = 0;
    for (;; moment++) {
        shell_ok("rm -rf run; cp -a first run");
        const fault_plan plan = {SIGKILL, is_chosen_rename, &(int){moment}};
        if (!run_with_fault("run study.ini", plan).struck)
            break;
        run_after(":", 0);
        shell_ok("diff -r -x cache.json -x superseded fresh " CACHE);
    }
    cr_assert_geq(moment, 12);
}
