#include "io/formats/json.h"
#include "tests/support/support.h"

/* Returns how many commands there are under `name`. An example is parsed up to a final --help. */
static size_t check_examples(const char *name) { // NOLINT(misc-no-recursion)
    char *commands = shell_ok("%s --help | sed -n 's/^  \\([a-z]\\+\\)  .*/\\1/p'", name);
    size_t count = 0;
    for (char *command; (command = strsep(&commands, "\n")) && *command;)
        count += check_examples(text_of("%s %s", name, command));
    if (count > 0)
        return count;
    shell_ok("ARGP_HELP_FMT=rmargin=999 %s --help | grep -o '^\\(Examples\\?: \\)\\?%s .*' | "
             "sed 's/^Examples\\?: //; s/$/ --help/' >examples; test -s examples && sh -e examples",
             name, name);
    return 1;
}

Test(usage, every_command_has_help_with_an_example_that_parses) {
    cr_assert(check_examples("heed") >= 21);
    cr_assert_str_eq(shell_ok("heed help"), shell_ok("heed --help"));
}

Test(usage, a_suggestion_leaves_valid_arguments_alone) {
    const char *valid[] = {"info --thr 1 --he", "extract --match --ot --help", "info --usage",
                           "info --version"};
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        shell_ok("heed %s", valid[i]);
    ASSERT_CONTAINS(shell("heed info -- --jsn").err, "--jsn: ");
}

Test(usage, the_version_names_the_kernels_that_the_cpu_allows) {
    const bool wide = shell("grep -qw avx512vl /proc/cpuinfo").status == 0;
    const bool narrow = shell("grep -qw avx2 /proc/cpuinfo").status == 0;
    const bool arm = shell("grep -qw asimd /proc/cpuinfo").status == 0;
    ASSERT_CONTAINS(shell_ok("heed --version"), wide     ? "avx512, with BLIS's skx"
                                                : narrow ? "avx2, with BLIS's haswell"
                                                : arm    ? "neon, with BLIS's armv8a"
                                                         : "baseline");
}

Test(usage, a_trace_is_valid_json_whose_spans_do_not_overlap) {
    shell_ok("mkdir n01440764; cp '%s'/turned-* n01440764", answer("images"));
    const shell_result result =
        shell("heed extract n01440764 --out cache --threads 2 --trace trace.json");
    ASSERT_CONTAINS(result.err, "idle or untraced");
    json_t *trace, *event;
    size_t index, decoded = 0;
    double busy_until[3] = {0};
    ASSERT_OK(json_doc_read(test_arena, scratch("trace.json"), &trace, &test_error));
    json_array_foreach (json_object_get(trace, "traceEvents"), index, event) {
        const char *name;
        int thread;
        double start, duration;
        if (json_unpack(event, "{s:s, s:i, s:F, s:F}", "name", &name, "tid", &thread, "ts", &start,
                        "dur", &duration) != 0)
            continue;
        cr_assert(thread <= 2 && start > busy_until[thread] - 0.2); /* times are rounded to 0.1 */
        busy_until[thread] = start + duration;
        decoded += strcmp(name, "decode and resize") == 0;
    }
    cr_assert_eq(decoded, 16);
}

Test(usage, bad_usage_exits_with_2_and_bad_input_with_1) {
    const struct {
        const char *arguments, *cause;
        int status;
    } cases[] = {
        {"", "Usage", 2},
        {"trian", "unknown command 'trian'; did you mean 'train'?", 2},
        {"dbm filter", "did you mean 'filters'?", 2},
        {"banana", "unknown command 'banana'\n", 2},
        {"train --train c --epocs=3", "unknown option '--epocs'; did you mean '--epochs'?", 2},
        {"train --banana", "unrecognized option '--banana'", 2},
        {"extract a.tar", "missing --out", 2},
        {"extract --out c", "missing INPUT", 2},
        {"extract a.tar --out c --resize stretch", "one of crop, squash", 2},
        {"info a b", "unexpected argument 'b'", 2},
        {"train --train c --sets s --out r --epochs 1.5", "whole number", 2},
        {"train --train c --sets s --out r --holdout 1", "below 1", 2},
        {"fetch alexnet", "the names are", 2},
        {"extract a.tar --out c", "a.tar: cannot open: No such file", 1},
        {"classify a.jpg", "a.jpg: cannot open", 1},
        {"evaluate r --val c", "r: not a run", 1},
        {"report r.csv --out o", "r.csv: cannot open", 1},
        {"info .", "neither a feature cache nor a run", 1},
        {"info . --trace /dev/null/t", "/dev/null: is a file", 1},
        {"fetch vgg16 >/dev/full", "standard output: cannot write", 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const shell_result result = shell("heed %s", cases[i].arguments);
        cr_expect_eq(result.status, cases[i].status, "%s", cases[i].arguments);
        ASSERT_CONTAINS(result.err, cases[i].cause);
    }
    cr_assert_str_eq(shell_ok("ls"), "");
}

Test(usage, a_command_that_reads_its_options_twice_has_one_timeline) {
    shell_ok("heed dbm train --data shapes --count 100 --epochs 1 --out model --trace trace.json");
    ASSERT_CONTAINS(read_text(scratch("trace.json")), "\n]}\n");
}
