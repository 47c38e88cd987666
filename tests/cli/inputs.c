/* The command on each way of giving it images, against a clean tar. */
#include "io/fs/range.h"
#include "tests/support/support.h"

#define EXTRACT "heed extract --model resnet18 --quiet "

/* Three photos, of the classes 0, 2 and 10, as 0.jpg, 2.jpg and 10.jpg; and their cache, `clean`.
 * `lay NAME...` copies them to those three paths. */
static const char *make_clean_cache(void) {
    static const char LAY[] = "lay() { for n in 0 2 10; do mkdir -p \"$(dirname \"$1\")\"; cp "
                              "$n.jpg \"$1\"; shift; done; };";
    shell_ok(
        "%s images='%s'; cp \"$images/turned-1.jpg\" 0.jpg; cp \"$images/turned-6.jpg\" 2.jpg;"
        "cp \"$images/20x17.png\" 10.jpg; lay n01440764/a.JPEG n01484850/b.JPEG n01530575/c.JPEG;"
        "tar cf clean.tar n0*;" EXTRACT "clean.tar --out clean && heed export clean --out expected",
        LAY, answer("images"));
    return LAY;
}

Test(inputs, every_layout_gives_the_features_and_labels_of_a_clean_tar) {
    const char *lay = make_clean_cache();
    const char *cases[][2] = {
        {"xz <clean.tar |", "-"},
        {"zip -qr - n0* | cat |", "-"},
        {"mkfifo fifo; cat clean.tar >fifo &", "fifo"},
        {"for n in 0 2 10; do echo $n >$n.cls; done; tar cf web-08.tar 0.cls 0.jpg;"
         "tar cf web-09.tar 2.jpg 2.cls; tar cf web-10.tar 10.cls 10.jpg;",
         "'web-{08..10}.tar' web-09.tar"},
        {"cat web-08.tar web-09.tar |", "web-10.tar -"},
        {"lay v2/0/x.jpeg v2/2/x.jpeg v2/10/x.jpeg; tar czf v2.tgz v2;", "v2.tgz"},
        {"lay own/fish/1.jpg 'own/big fish/1.jpg' own/bïrd/1; printf 'folder,class\\nfish,0\\n"
         "big fish,great white shark\\nbïrd,n01530575\\n' >own.csv;",
         "own --labels own.csv"},
        {"mkdir set; for f in n0*/*; do ln -s ../$f set/${f%/*}.jpg; done; tar cf links.tar set "
         "n0*;",
         "links.tar --match 'set/*'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        shell_ok("%s %s" EXTRACT "%s --out %zu && heed export %zu --out got-%zu && "
                 "diff -r -x names.txt -x export.json expected got-%zu",
                 lay, cases[i][0], cases[i][1], i, i, i, i);
}

Test(inputs, a_pipe_resumes_but_other_images_are_never_taken_for_its_cache) {
    make_clean_cache();
    shell_ok("for n in $(seq 20); do cat clean.tar; done >long.tar");
    shell_result result = shell("head -c -11000 long.tar | " EXTRACT "- --threads 1 --out piped");
    cr_assert_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "standard input: cannot read the archive");
    ASSERT_CONTAINS(shell("cat long.tar | " EXTRACT "- --out piped").err, "resuming");
    shell_ok("diff -r -x cache.json clean piped");

    result = shell("tar cf - n01440764 | " EXTRACT "- --out piped");
    cr_assert_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "piped: was made with other inputs");
    shell_ok("diff -r -x cache.json clean piped");
    cr_assert_eq(shell(EXTRACT "- - --out twice <clean.tar").status, 2);
}

Test(inputs, shards_that_are_numbered_anew_need_a_class_list) {
    make_clean_cache();
    shell_ok("echo 0 >0.cls; echo 1 >2.cls; echo 2 >10.cls; cp 0.jpg 0.seg.png;"
             "tar cf a.tar 0.* 2.*; tar cf b.tar 10.*; echo 10 >10.cls; tar cf true.tar 10.*;"
             "printf 'tench\\ngreat white shark\\nn01530575\\n' >classes.txt");
    const char *commands[] = {EXTRACT "a.tar b.tar", "cat a.tar b.tar | " EXTRACT "-"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const shell_result result = shell("%s --out %zu", commands[i], i);
        cr_assert(result.status == 1 && !path_exists(scratch(text_of("%zu/index.bin", i))));
        ASSERT_CONTAINS(result.err, "the labels 0 to 2 may be ImageNet's first classes");
        ASSERT_CONTAINS(result.err, "give --labels a class list");
        shell_ok("%s --labels classes.txt --out %zu; heed export %zu --out got-%zu;"
                 "diff -r -x names.txt -x export.json expected got-%zu",
                 commands[i], i, i, i, i);
    }
    /* By itself, the first shard would be refused. */
    const shell_result subset = shell(EXTRACT "a.tar true.tar --out subset");
    cr_assert_eq(subset.status, 0, "%s", subset.err);
    ASSERT_CONTAINS(subset.err, "left out a.tar/0.seg.png");
}

Test(inputs, a_missing_shard_of_a_range_is_named_before_any_work) {
    const shell_result result =
        shell("touch 000.tar 002.tar;" EXTRACT "'{000..999999999999}.tar' --out a;" EXTRACT
              "'{000..002}.tar' --out a");
    cr_assert(result.status == 1 && !path_exists(scratch("a")));
    ASSERT_CONTAINS(result.err, "heed: 001.tar: cannot open");
}

Test(inputs, ranges_stand_for_what_they_do_in_bash) {
    const char *patterns[] = {"t-{000..146}.tar", "{8..11}", "{0..10}", "{9..011}", "{3..1}",
                              "a{1..2}/{01..03}", "{5..5}",  "{1..}",   "{{1..2}}", "plain"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const char *paths = "";
        for (size_t index = 0; index < range_count(patterns[i]); index++)
            paths = text_of("%s%s\n", paths, range_path(patterns[i], index).text);
        scratch_file("paths", paths);
        cr_expect_str_eq(shell_ok("sort paths"),
                         shell_ok("bash -c \"printf '%%s\\n' %s\" | sort", patterns[i]));
    }
}
