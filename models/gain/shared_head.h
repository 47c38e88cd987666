/* Bringing the other ranks to where the lead is: a cache open, and its head loaded. */
#ifndef HEED_MODELS_GAIN_SHARED_HEAD_H
#define HEED_MODELS_GAIN_SHARED_HEAD_H

#include "models/backbone/head.h"

/* The lead gives both. The other ranks get their own, in `owner`. */
heed_status pass_head(arena *owner, const heed_runtime *runtime, const feature_cache **cache,
                      const network_head **head, heed_error *error);

#endif
