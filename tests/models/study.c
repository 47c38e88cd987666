#include "tests/support/study.h"

#define LISTING "find run -type f -printf '%%p %%T@\\n' | sort"
#define EXAMPLES_TRAINED "heed run study.ini 2>&1 | awk '/^train:.*done in/ { print $2 }' | xargs"

/* Two classes of three training images and one for validation. */
static void make_study(const char *more_settings) {
    shell_ok(
        "mkdir -p train/n01440764 train/n01443537 val; cp '%s'/turned-[123].jpg train/n01440764; "
        "cp '%s'/turned-[456].jpg train/n01443537; cp '%s' val/a.jpg; cp '%s' val/b.jpg",
        answer("images"), answer("images"), answer("images/turned-7.jpg"),
        answer("images/turned-8.jpg"));
    scratch_file("labels.txt", "a.jpg n01440764\nb.jpg n01443537\n");
    scratch_file("study.ini",
                 text_of("train = train/n*\nval = val\nlabels = labels.txt\nsets = sets.csv\n"
                         "out = run\nepochs = 2\nholdout = 0\nallow_chance = yes\n%s",
                         more_settings));
}

Test(study, redoes_exactly_what_a_change_affects) {
    make_study("");
    scratch_file("sets.csv", "set,classes\nboth,tench goldfish\none,tench\n");
    const char *plan = shell_ok("heed run study.ini --dry-run; test ! -e run");
    ASSERT_CONTAINS(plan, "6 images of 2 classes");
    ASSERT_CONTAINS(plan, "2 sets, 2 epochs each");

    cr_assert_str_eq(shell_ok("heed run study.ini"), "run/report/report.html\n");
    const char *first = shell_ok(LISTING), *gain = shell_ok("cksum <run/gains/one.npy");
    cr_assert_str_eq(shell("cd train && heed run ../study.ini").err, "");
    cr_assert_str_eq(shell_ok(LISTING), first);
    ASSERT_CONTAINS(shell_ok("heed run study.ini --dry-run"), "total          done");

    const char *log = shell("echo 'lr = 0.1' >>study.ini; heed run study.ini").err;
    ASSERT_CONTAINS(
        log, "was made with protocol = converged, and the settings now mean protocol = paper");
    ASSERT_CONTAINS(log, "train: 18 examples");
    cr_assert_null(strstr(log, "extract:"));
    cr_assert_str_eq(shell_ok("cksum <$(ls run/superseded/*/gains/one.npy)"), gain);
    cr_assert_str_neq(shell_ok("cksum <run/gains/one.npy"), gain);
    shell_ok("ls run/superseded/*/results.csv run/report/superseded/*/report.html");

    scratch_file("sets.csv", "set,classes\nboth,tench goldfish\nother,goldfish\n");
    ASSERT_CONTAINS(shell("heed run study.ini").err, "train: 6 examples");
    cr_assert_str_eq(shell_ok("ls run/gains"), "both.npy\nother.npy\n");
    ASSERT_CONTAINS(shell_ok("heed info run --json"), "\"trained\": 2");

    shell_ok("rm train/n01440764/turned-1.jpg");
    plan = shell_ok("heed run study.ini --dry-run");
    ASSERT_CONTAINS(plan, "5 images of 2 classes");
    ASSERT_CONTAINS(plan, "extract val    done");
}

Test(study, mends_changed_outputs_and_takes_earlier_results_back) {
    make_study("model = resnet18\n");
    scratch_file("sets.csv", "set,classes\nboth,tench goldfish\none,tench\n");
    shell_ok("heed run study.ini && cp -r run first");
    const char *same = "diff -r -x superseded -x '.lock*' first run";
    const char *damage[][2] = {{"sed -i 2d run/results.csv", "\n"},
                               {"sed -i 2d run/sets.csv", "\n"},
                               {"echo >run/sets.csv", "\n"},
                               {"echo >>run/report/report.html", "\n"},
                               {"echo >>run/gains/one.npy", "6\n"}};
    for (size_t i = 0; i < COUNT_OF(damage); i++)
        cr_expect_str_eq(shell_ok("%s; " EXAMPLES_TRAINED "; %s", damage[i][0], same),
                         damage[i][1]);

    cr_assert_str_eq(shell_ok("echo 'protocol = paper' >>study.ini; " EXAMPLES_TRAINED), "18\n");
    cr_assert_str_eq(shell_ok("sed -i /protocol/d study.ini; " EXAMPLES_TRAINED "; %s", same),
                     "\n");
}

Test(study, follows_weights_that_differ_only_after_the_place) {
    make_study("model = net.safetensors\n");
    scratch_file("sets.csv", "set,classes\none,tench\n");
    shell_ok(
        "cp \"$(heed fetch resnet18)\" net.safetensors && heed run study.ini && cp -r run first");
    shell_ok(
        "\"$HEED_PYTHON\" -c 'from safetensors.numpy import *; t = load_file(\"net.safetensors\");"
        "t[\"fc.bias\"][0] += 50; save_file(t, \"net.safetensors\")'");
    shell_ok("heed run study.ini && sed 's/out = run/out = fresh/' study.ini >fresh.ini && "
             "heed run fresh.ini && diff -r run/gains fresh/gains && cmp run/results.csv "
             "fresh/results.csv");
    cr_assert_eq(shell("cmp first/results.csv run/results.csv").status, 1);
}

Test(study, a_sweep_is_its_cells_and_shares_what_they_have_in_common) {
    static const char COMMON[] = "model = resnet18\nshape = channel\nbatch = 2\nbaselines = both\n";
    make_study(text_of("%splace = stage3 stage4\nintensity = 0.5, 1\nseed = 7\n", COMMON));
    scratch_file("sets.csv", "set,classes\none,tench\n");
    const char *plan = shell_ok("heed run study.ini --dry-run; test ! -e run");
    ASSERT_CONTAINS(plan, "4 sets, 6 baselines");
    ASSERT_CONTAINS(plan, "10 passes");
    /* Two epochs of three examples and the offset's three; and all six for a place's first cell. */
    cr_assert_str_eq(shell_ok(EXAMPLES_TRAINED), "21 9 21 9\n");
    const char *first = shell_ok(LISTING);
    cr_assert_str_eq(shell("heed run study.ini").err, "");
    cr_assert_str_eq(shell_ok(LISTING), first);
    ASSERT_CONTAINS(shell_ok("heed run study.ini --dry-run"), "total          done");

    cr_assert_str_eq(shell_ok("echo 'seed = 8' >>study.ini; " EXAMPLES_TRAINED), "18 6 18 6\n");
    ASSERT_CONTAINS(read_text(scratch("run/report/cells.csv")),
                    "stage4,channel,1,offset,criterion,2,");
    scratch_file("sets.csv", "set,classes\none,goldfish\n");
    make_study(text_of("%splace = stage3\nseed = 7 8\n", COMMON));
    shell_ok("heed run study.ini && grep -q n01443537 run/cells/stage3-channel-1-seed8/sets.csv");

    shell_ok("sed -i 's/seed = 7/seed =/' study.ini && heed run study.ini && "
             "diff -r run/gains run/cells/stage3-channel-1-seed8/gains && "
             "cmp run/results.csv run/cells/stage3-channel-1-seed8/results.csv");
}

Test(study, a_pattern_starts_at_the_settings_folder_whatever_its_name) {
    make_study("model = resnet18\n");
    scratch_file("sets.csv", "set,classes\none,tench\n");
    shell_ok("mkdir 'a [2]' 'a 2' && mv train val *.* 'a [2]' && mkdir -p 'a 2/train/n01440764' && "
             "cp 'a [2]'/val/a.jpg 'a 2/train/n01440764'");
    const char *plan = shell_ok("heed run 'a [2]/study.ini' --dry-run --threads 64");
    ASSERT_CONTAINS(plan, "6 images of 2 classes");
    ASSERT_CONTAINS(plan, "estimated for 64 ");
}

/* Kaggle's tree has 13 GB of test images before the training images. */
Test(study, a_dry_run_counts_from_the_first_match_and_foresees_too_few_classes) {
    make_study("model = resnet18\ntrain_match = */train/*\n");
    scratch_file("sets.csv", "set,classes\none,tench\n");
    shell_ok("mkdir -p all/data/test && mv train all/data && truncate -s 2G all/data/test/a.jpg && "
             "sed -i 's,train/n.,all,' study.ini");
    ASSERT_CONTAINS(shell_ok("heed run study.ini --dry-run"), "6 images of 2 classes");
    ASSERT_CONTAINS(shell("sed -i /sets/d study.ini; heed run study.ini --dry-run").err,
                    "share 2 classes, too few for a design");
}

Test(study, reads_a_pipe_at_any_intensity_and_its_gain_keeps_to_its_model) {
    make_study("model = resnet18\nintensity = 0.5\nbaselines = all-classes\n");
    scratch_file("sets.csv", "set,classes\none,tench\n");
    shell_ok("sed -i 's,train/n.,/dev/stdin,' study.ini; tar c train | heed run study.ini");
    shell_ok("heed classify val/a.jpg --gain run/gains/one.npy --model resnet18");
    const char *commands[] = {"heed classify val/a.jpg --gain run/gains/one.npy",
                              "heed classify val/a.jpg --gain run/baselines/all-classes.npy",
                              "cd run/gains; heed classify ../../val/a.jpg --gain one.npy"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        ASSERT_CONTAINS(shell("%s", commands[i]).err,
                        "other weights than vgg16; give --model resnet18");
    ASSERT_CONTAINS(shell("%s --model resnet18 --place stage3", commands[0]).err,
                    "was trained at the last place, not at stage3");
}

Test(study, a_cache_within_its_input_stays_current) {
    make_study("");
    shell_ok("cd train; heed extract . --model resnet18 --out cache");
    const shell_result again = shell("cd train; heed extract . --model resnet18 --out cache");
    cr_assert(again.status == 0 && !*again.err, "%s", again.err);
}

Test(study, hostile_set_names_stay_text_and_stay_inside) {
    toy_cache("train");
    toy_cache("val");
    const char *names[] = {"\"<b>\"\"x\"\"</b>\"", "=1+1", "../../escape",
                           "`touch ran`'$(touch ran)"};
    const char *sets = "set,group,classes\n";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        sets = text_of("%s%s,%s,%s\n", sets, names[i], names[i], toy_ids(1 + i % 2));
    scratch_file("sets.csv", sets);
    shell_ok("heed train --train train --sets sets.csv --out deep/run --epochs 1 --holdout 0 && "
             "heed evaluate deep/run --val val && heed report deep/run/results.csv --out "
             "deep/run/report");
    cr_assert_str_eq(shell_ok("ls . deep; ls deep/run/gains | wc -l"),
                     ".:\ndeep\nsets.csv\ntrain\nval\n\ndeep:\nrun\n4\n");
    cr_assert_eq(shell("find deep -name '*.csv' -exec cat {} + | grep -E '(^|,)\"?='").status, 1);
    const char *page = read_text(scratch("deep/run/report/report.html"));
    ASSERT_CONTAINS(page, "&lt;b&gt;&quot;x&quot;&lt;/b&gt;");
    ASSERT_CONTAINS(page, ">=1+1<");
    cr_assert_null(strstr(page, "\"x\""));
}

Test(study, a_bad_setting_stops_it_before_any_work) {
    const char *cases[][2] = {
        {"learning_rate = 1\n", "study.ini, line 9: unknown setting 'learning_rate'"},
        {"lr = 0\n", "study.ini: lr must be above 0"},
        {"intensity = 0.5 0\n", "study.ini: intensity is the set's share of the loss"},
        {"intensity = 0.5 1 .50\n", "study.ini: intensity lists 0.5 twice"},
        {"shape = channel row\n", "shape must be one of full, channel, position, not 'row'"},
        {"model = resnet18\nplace = stage3 pool4\n", "pool4"},
        {"model = mnist\n", "mnist: cannot open the model"},
        {"design = covarying\n", "a covarying design searches for its sets"},
        {"lr = 0.1\nprotocol = converged\n", "the converged protocol finds its own"},
        {"val = train/n01440764\n", "of val's files are train's too"},
        {"train = none-*.tar\n", "no such file: none-*.tar"},
        {"", "sets.csv, line 2: unknown class 'trench'"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_file("sets.csv",
                     *cases[i][0] ? "set,classes\nfish,tench\n" : "set,classes\nfish,trench\n");
        make_study(cases[i][0]);
        const shell_result result = shell("heed run study.ini");
        cr_assert(result.status == 1 && !path_exists(scratch("run")));
        ASSERT_CONTAINS(result.err, cases[i][1]);
    }
    make_study("intensity = 1 0.5\n");
    scratch_file("sets.csv", "set,classes\nfish,tench goldfish\n");
    ASSERT_CONTAINS(shell("heed run study.ini").err, "set 'fish' has all 2 classes");
    cr_assert_not(path_exists(scratch("run")));
}
