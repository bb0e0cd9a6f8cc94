#pragma once

#include "../pass.h"

/* Adds to `keys` the cached objects whose text holds `word`, which spares parsing all the others.
 * With "" for `namespace`, in all of them. */
void kf_push_search(kf_values *keys, kf_cache *cache, const char *namespace, const char *word);
