/* The files within an input: a folder, an archive through libarchive, or archives within those. */
#ifndef HEED_IO_ARCHIVE_MEMBERS_H
#define HEED_IO_ARCHIVE_MEMBERS_H

#include "io/fs/walk.h"

typedef struct member_reader member_reader;

/* The strings last until the next member. */
typedef struct {
    const char *place;     /* from the input down, such as "data/train.tar/n01440764.tar/a.JPEG" */
    const char *name;      /* the end of `place`: its path within the innermost archive or folder */
    size_t size;           /* 0 if the archive does not say */
    const char *target;    /* for a link within an archive, the place that it names; else NULL */
    size_t archive_length; /* of the start of `place` that names the outermost archive, or 0 */
} member;

/* Whether the name is that of a tar, compressed or not, or of a zip. */
bool path_is_archive(const char *path);

/* The length of what makes it so, such as ".tar.gz"; or 0. */
size_t archive_suffix_length(const char *path);

/* "-" is an archive on standard input. */
heed_status members_open(arena *owner, const char *path, member_reader **reader, heed_error *error);

/* Sets found->place to NULL after the last member. A damaged or truncated archive is an error. */
heed_status members_next(member_reader *reader, member *found, heed_error *error);

/* Appends the current member's content, of at most `limit` bytes. */
heed_status members_read(member_reader *reader, size_t limit, buffer *bytes, heed_error *error);

/* How many of the input's bytes have been passed. */
size_t members_position(const member_reader *reader);

/* Fails, for a link whose target is needed and out of reach. */
heed_status member_refuse_link(const member *link, heed_error *error);

#endif
