#include "io/plot/html.h"

#include "engine/core/numbers.h"

#include <nettle/base64.h>
#include <string.h>

static const char STYLE[] =
    "body{font:16px/1.5 system-ui,sans-serif;color:#1c1c1c;background:#fff;max-width:64rem;"
    "margin:2rem auto;padding:0 1rem}"
    "h1,h2,h3{line-height:1.2}h2{margin-top:2.5rem}img{max-width:100%;display:block}"
    "figure{margin:1rem 0}figure img{width:100%}figcaption,.note{color:#555;font-size:.9rem}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin:.8rem 0;"
    "display:block;overflow-x:auto;font-size:.9rem}"
    "th,td{padding:.25rem .6rem;text-align:right;vertical-align:top;border-bottom:1px solid "
    "#e2e2e2}"
    "thead th{border-bottom:2px solid #444}tbody th,.text,.text th,.text td{text-align:left}"
    "td{white-space:nowrap}.text td{white-space:normal;overflow-wrap:anywhere}"
    "small{color:#666;font-size:.85em}details{border-bottom:1px solid #e2e2e2;padding:.3rem 0}"
    "summary{cursor:pointer;overflow-wrap:anywhere}.columns{display:flex;flex-wrap:wrap;gap:0 "
    "2rem;align-items:flex-start}"
    "mark,.alert{background:#fde7d6;color:#7a2e00}mark{padding:0 .3em;white-space:nowrap}"
    ".alert{border-left:4px solid #d55e00;padding:.7rem 1rem}"
    ".stacked{font-size:.82rem}.stacked "
    "small{font-weight:400;display:block;line-height:1.2}.stacked td,.stacked th{padding:.25rem "
    ".45rem}"
    ".stacked td.text{white-space:normal;overflow-wrap:anywhere;min-width:7rem}"
    ".span{text-align:center}.long{max-height:80vh}"
    ".long thead{position:sticky;top:0;background:#fff}"
    ".columns figure{margin:.5rem 0}.columns figure img{height:13rem;width:auto}"
    ".map figcaption{color:inherit;text-align:center;line-height:2rem}"
    ".columns .map img{height:9rem;image-rendering:pixelated;outline:1px solid #999}"
    ".scale{display:flex;justify-content:space-between;font-size:.8rem;margin-top:.4rem;"
    "border-top:.5rem solid;border-image-slice:1}";

void html_begin(FILE *page, const char *title) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n",
          page);
    html_element(page, "title", title);
    fprintf(page, "\n<style>%s</style>\n</head>\n<body>\n", STYLE);
    html_element(page, "h1", title);
    fputc('\n', page);
}

void html_end(FILE *page) {
    fputs("</body>\n</html>\n", page);
}

void html_text(FILE *page, const char *text) {
    static const char SPECIAL[] = "&<>\"'";
    static const char *const ENTITIES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    for (; *text; text++) {
        const char *special = strchr(SPECIAL, *text);
        if (special)
            fputs(ENTITIES[special - SPECIAL], page);
        else
            fputc(*text, page);
    }
}

void html_element(FILE *page, const char *tag, const char *text) {
    fprintf(page, "<%s>", tag);
    html_text(page, text);
    fprintf(page, "</%s>", tag);
}

void html_image(FILE *page, const char *type, byte_span image, const char *description) {
    enum { CHUNK = 3 * 1024 }; /* whole groups of three, so that only the last is padded */
    fprintf(page, "<img src=\"data:%s;base64,", type);
    for (size_t start = 0; start < image.size; start += CHUNK) {
        char encoded[BASE64_ENCODE_RAW_LENGTH(CHUNK)];
        const size_t size = min_size(CHUNK, image.size - start);
        base64_encode_raw(encoded, size, image.data + start);
        fwrite(encoded, 1, BASE64_ENCODE_RAW_LENGTH(size), page);
    }
    fputs("\" alt=\"", page);
    html_text(page, description);
    fputs("\">\n", page);
}

heed_status html_image_file(FILE *page, const char *type, const char *path, const char *description,
                            heed_error *error) {
    SCOPED_ARENA(scratch);
    byte_span image;
    TRY(file_map(&scratch, path, &image, error));
    html_image(page, type, image, description);
    return HEED_OK;
}
