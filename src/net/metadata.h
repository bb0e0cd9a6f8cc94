/* Where a cloud hands out the machine's credentials to whoever asks. */
#pragma once

#include "keyferry/net/http.h"
#include "url.h"

#include <sys/socket.h>

bool kf_address_is_shunned(const struct sockaddr *address, kf_shunned shuns);
/* `host` is an address or a name, in lower case. Nothing is looked up. */
bool kf_host_is_shunned(const char *host, kf_shunned shuns);
KF_MUST_USE kf_err *kf_refuse_metadata(void);
