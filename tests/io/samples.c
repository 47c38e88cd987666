#include "io/samples.h"
#include "tests/support/support.h"

#include <stdlib.h>

/* Reading does not decode, so a JPEG's first bytes and a letter do for an image. */
#define MAKE_IMAGE                                                                                 \
    "image() { mkdir -p \"$(dirname \"$1\")\"; printf '\\377\\330\\377%%s' $2 >\"$1\"; }; "

/* Lists each image as its letter and label, in the order of the letters. */
static heed_status list(const char *input, sample_rules rules, const char **listing) {
    SCOPED_ARENA(memory);
    sample_reader *reader;
    const char *found_by_letter[128] = {0};
    TRY(samples_open(&memory, scratch(input), rules, &reader, &test_error));
    for (sample found;;) {
        TRY(samples_next(reader, &found, &test_error));
        if (!found.place)
            break;
        found_by_letter[found.file.data[3]] = text_of("%c%d ", found.file.data[3], found.label);
    }
    *listing = "";
    for (size_t letter = 0; letter < COUNT_OF(found_by_letter); letter++)
        *listing =
            text_of("%s%s", *listing, found_by_letter[letter] ? found_by_letter[letter] : "");
    return HEED_OK;
}

static void expect_listing(const char *input, sample_rules rules, const char *expected) {
    const char *listing;
    ASSERT_OK(list(input, rules, &listing));
    cr_expect_str_eq(listing, expected, "%s: %s", input, listing);
}

static void expect_refusal(const char *input, const char *cause) {
    const char *listing;
    cr_assert_neq(list(input, (sample_rules){0}, &listing), HEED_OK, "%s", input);
    ASSERT_CONTAINS(test_error.message, input);
    ASSERT_CONTAINS(test_error.message, cause);
}

Test(samples, every_layout_gives_the_same_images_and_labels) {
    shell_ok(MAKE_IMAGE
             "image tree/n01440764/a.JPEG a; image 'tree/n01440764/é b.jpg' b;"
             "image tree/deep/n15075141-tissue/c c; echo hi >tree/README; echo x "
             ">tree/n01440764/._a.JPEG;"
             "image flat/n01440764_a.JPEG a; image flat/b_N01440764.png b; image "
             "flat/n15075141_c.JPEG c;"
             "image web/1.jpg a; image web/2.jpg b; image web/3.jpg c; echo {} >web/2.json;"
             "printf 0 >web/1.cls; printf '0\\r\\n' >web/2.cls; echo 999 >web/3.cls;"
             "tar cf flat.tar -C flat .; tar czf tree.tgz tree; tar cJf tree.tar.xz tree;"
             "tar --zstd -cf tree.tar.zst tree; zip -qr tree.zip tree; ln -s tree link;"
             "tar cf web.tar -C web 1.cls 1.jpg 2.jpg 2.json 2.cls 3.jpg 3.cls;"
             "tar cf n01440764.tar -C tree/n01440764 .; tar cf n15075141.tar -C tree/deep/n1* c;"
             "tar cf official.tar n*.tar; mkdir shards; cp n*.tar shards; cp flat.tar unnamed");
    const char *inputs[] = {"tree",     "tree/",        "link",        "flat",         "web",
                            "flat.tar", "tree.tgz",     "tree.tar.xz", "tree.tar.zst", "tree.zip",
                            "web.tar",  "official.tar", "shards",      "unnamed"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_listing(inputs[i], (sample_rules){0}, "a0 b0 c999 ");
    expect_listing("tree/n01440764/a.JPEG", (sample_rules){0}, "a0 ");
    expect_listing("tree.tgz", (sample_rules){.match = "*/deep/*"}, "c999 ");
}

Test(samples, a_truncated_archive_is_never_a_short_success) {
    shell_ok(MAKE_IMAGE "image n01440764_a.jpg a; image n01440764_b.jpg b; tar cf whole.tar n0*;"
                        "head -c 1024 whole.tar >between.tar; head -c 1200 whole.tar >header.tar;"
                        "head -c 1538 whole.tar >content.tar; tar cf inner.tar between.tar;"
                        "gzip -k whole.tar; head -c 90 whole.tar.gz >cut.tar.gz; : >empty.tar");
    const char *inputs[] = {"between.tar", "header.tar", "content.tar",
                            "inner.tar",   "cut.tar.gz", "empty.tar"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        expect_refusal(inputs[i], "cannot read the archive");
}

Test(samples, a_doubtful_class_is_refused_with_its_cause) {
    shell_ok(MAKE_IMAGE
             "image bare/a.jpg a; image unknown/n99999999_a.jpg a; mkdir nothing;"
             "image clash/n01440764_a.jpg a; echo 1 >clash/n01440764_a.cls;"
             "image twice/n01440764/n15075141_a.jpg a; image range/a.jpg a; echo 1000 >range/a.cls;"
             "image stray/a.jpg a; image stray/b.jpg b; echo 1 >stray/a.cls");
    expect_refusal("bare", "--labels");
    expect_refusal("unknown", "unknown class id n99999999");
    expect_refusal("clash", "its .cls member says n01443537");
    expect_refusal("twice", "n15075141");
    expect_refusal("range", "not a label from 0 to 999");
    expect_refusal("stray", "b.jpg");
    expect_refusal("nothing", "holds no images");
    expect_refusal("absent", "No such file");
}
