/* The Hugging Face Hub, as its own clients find it: by HF_ENDPOINT, HF_TOKEN and their cache. */
#ifndef HEED_IO_NET_HUB_H
#define HEED_IO_NET_HUB_H

#include "engine/core/arena.h"
#include "io/net/download.h"

typedef struct {
    const char *repository; /* such as "timm/vgg16.tv_in1k" */
    const char *commit, *name;
} hub_file;

/* Fills the rest of a source that has its digest. Its strings belong to the arena. */
heed_status hub_locate(arena *owner, const hub_file *file, download_source *source,
                       heed_error *error);

#endif
