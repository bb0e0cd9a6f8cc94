/* The names in ESO 2.9, so that what keyferry lacks can be told from a typo. Both end with NULL. */
#pragma once

extern const char *const kf_eso_providers[], *const kf_eso_generators[];
