/* WebDataset's samples. Members whose names agree up to the first dot, the key, are one sample, and
 * a .cls or .json member, a sidecar, states its class. A sidecar with an image's own stem goes
 * before one that shares only its key, and a .cls before a .json. */
#ifndef HEED_IO_ARCHIVE_SIDECARS_H
#define HEED_IO_ARCHIVE_SIDECARS_H

#include "io/archive/members.h"
#include "io/labels/labelling.h"

/* Checksums of a member's place: up to its name's last dot, and up to the first. */
typedef struct {
    uint64_t stem, key;
} sample_names;

sample_names sample_names_of(const char *place);

/* What follows the key, such as "jpg" or "seg.png". */
const char *sample_field(const char *place);

/* Whether the field says that an image is a mask, a depth map or the like. */
bool path_is_annotation(const char *place);

/* What a sidecar states of the images that have `name` among their names. */
typedef struct {
    uint64_t name;
    stated_class stated;
    bool by_stem;
} sidecar_claim;

enum { SIDECAR_CLAIMS = 2 };

bool path_is_sidecar(const char *path);

/* Reads the current member, a sidecar. A .json without a class gives claims that state nothing. */
heed_status sidecar_read(member_reader *members, const member *file,
                         sidecar_claim claims[SIDECAR_CLAIMS], heed_error *error);

/* Makes *best the stronger of itself and `claim`, if that is about the image. */
void claim_offer(sidecar_claim *best, sample_names image, sidecar_claim claim);

/* Fills `index` with the claims of all the sidecars in an archive on the disk. */
heed_status sidecars_index(const char *path, buffer *index, heed_error *error);

sidecar_claim sidecars_find(const buffer *index, sample_names image);

#endif
