/* Password hashes, and passwords derived from a master password. */
#include "../function.h"
#include "keys_openssl.h"
#include "random_salt.h"

#include "keyferry/base/clock.h"
#include "keyferry/base/crypto.h"
#include "keyferry/base/encoding.h"
#include "keyferry/base/thread.h"

#include <crypt.h>
#include <string.h>

enum { BCRYPT_COST = 10, BCRYPT_MAX_PASSWORD = 72 };

static kf_err *add_bcrypt(kf_tpl_call *call, kf_buf *out, kf_span user, kf_span password)
{
    if (password.len > BCRYPT_MAX_PASSWORD) {
        return kf_fail(KF_INVALID, "the password is over bcrypt's limit of %d bytes",
                       BCRYPT_MAX_PASSWORD);
    }
    if (kf_span_has(password, '\0')) {
        return KF_TPL_FAIL("the password holds a NUL byte, where bcrypt would cut it short");
    }
    KF_CHECK(kf_tpl_check_time(call->render));

    /* What Go labels $2a$ is libxcrypt's $2b$, whose own $2a$ alters some 8-bit passwords. */
    kf_salt salt = kf_salt_derive(call->salt_seed, "bcrypt", user);
    char setting[CRYPT_GENSALT_OUTPUT_SIZE];
    KF_AUTO(kf_str_free) char *phrase = kf_span_dup(password);
    KF_AUTO(kf_str_free) char *scratch = kf_alloc(sizeof(struct crypt_data));
    const char *hash = NULL;
    if (crypt_gensalt_rn("$2b$", BCRYPT_COST, (const char *)salt.bytes, KF_SALT_SIZE, setting,
                         sizeof setting) != NULL) {
        hash = crypt_rn(phrase, setting, scratch, sizeof(struct crypt_data));
    }
    if (hash == NULL) {
        return KF_TPL_FAIL("libxcrypt was built without bcrypt");
    }
    kf_buf_printf(out, "$2a$%s", hash + strlen("$2b$"));
    return NULL;
}

static kf_err *bcrypt(kf_tpl_call *call)
{
    KF_AUTO(kf_buf_clear) kf_buf hash = { 0 };
    KF_CHECK(add_bcrypt(call, &hash, KF_SPAN(""), call->args[0].string));
    return kf_tpl_return_buf(call, &hash);
}

/* Any algorithm but "sha" is bcrypt, as in ESO; so is none, as in Helm. */
static kf_err *htpasswd(kf_tpl_call *call)
{
    kf_span user = call->args[0].string;
    kf_span password = call->args[1].string;
    if (call->count > 3) {
        return KF_TPL_FAIL("takes a user name, a password and an algorithm");
    }
    if (kf_span_has(user, ':')) {
        return KF_TPL_FAIL("the user name holds a colon");
    }
    KF_AUTO(kf_buf_clear) kf_buf line = { 0 };
    kf_buf_add(&line, user);
    kf_buf_add_byte(&line, ':');
    if (call->count == 3 && kf_span_is(call->args[2].string, "sha")) {
        KF_AUTO(kf_buf_clear) kf_buf digest = { 0 };
        kf_digest(&digest, KF_SHA1, password);
        kf_buf_add_str(&line, "{SHA}");
        kf_base64_encode(&line, kf_buf_span(&digest), KF_BASE64);
    } else {
        KF_CHECK(add_bcrypt(call, &line, user, password));
    }
    return kf_tpl_return_buf(call, &line);
}

/* The rest is the Master Password algorithm. Its parameters and tables are fixed by it. */
enum { SCRYPT_N = 32768, SCRYPT_R = 8, SCRYPT_P = 2, MASTER_KEY_SIZE = 64 };
#define SCRYPT_MAX_MEMORY (33 * KF_MIB)

/* Each type's shapes have one length, and a space between them. */
static const struct {
    const char *type, *shapes;
} password_types[] = {
    { "maximum", "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno" },
    { "long", "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv "
              "CvccCvcvCvcvno CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc "
              "CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno "
              "CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc "
              "CvccCvcvCvccno" },
    { "medium", "CvcnoCvc CvcCvcno" },
    { "short", "Cvcn" },
    { "basic", "aaanaaan aannaaan aaannaaa" },
    { "pin", "nnnn" },
};

#define ANY_LETTER "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz"

static const char *const character_classes[] = {
    ['C'] = "BCDFGHJKLMNPQRSTVWXYZ",
    ['c'] = "bcdfghjklmnpqrstvwxyz",
    ['v'] = "aeiou",
    ['a'] = ANY_LETTER,
    ['n'] = "0123456789",
    ['o'] = "@&%?,=[]_:-+*$#!'^~;()/.",
    ['x'] = (ANY_LETTER "0123456789!@#$%^&*()"),
};

static const char *shapes_of(kf_span type)
{
    for (size_t i = 0; i < KF_COUNT(password_types); i++) {
        if (kf_span_is(type, password_types[i].type)) {
            return password_types[i].shapes;
        }
    }
    return NULL;
}

static void add_big_endian(kf_buf *out, uint32_t number)
{
    for (int shift = 24; shift >= 0; shift -= 8) {
        kf_buf_add_byte(out, (char)(number >> shift));
    }
}

static void add_scoped(kf_buf *out, kf_span name)
{
    kf_buf_add_str(out, "com.lyndir.masterpassword");
    add_big_endian(out, (uint32_t)name.len);
    kf_buf_add(out, name);
}

static kf_err *add_master_key(kf_buf *out, kf_span password, kf_span user)
{
    KF_OPENSSL_SCOPE;
    KF_AUTO(kf_buf_clear) kf_buf salt = { 0 };
    add_scoped(&salt, user);
    unsigned char *key = (unsigned char *)kf_buf_extend(out, MASTER_KEY_SIZE);

    /* One at a time, so that the process needs scrypt's 32 MiB once and not once per worker. */
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    KF_LOCK(&turn);
    if (!EVP_PBE_scrypt((const char *)kf_octets(password), password.len,
                        kf_octets(kf_buf_span(&salt)), salt.len, SCRYPT_N, SCRYPT_R, SCRYPT_P,
                        SCRYPT_MAX_MEMORY, key, MASTER_KEY_SIZE)) {
        return KF_TPL_FAIL("OpenSSL cannot run scrypt");
    }
    return NULL;
}

/* The first byte of `seed` picks the shape, and each further one a character. */
static void add_shaped(kf_buf *out, const char *shapes, const unsigned char *seed)
{
    size_t length = strcspn(shapes, " ");
    size_t count = (strlen(shapes) + 1) / (length + 1);
    const char *shape = shapes + seed[0] % count * (length + 1);
    for (size_t i = 0; i < length; i++) {
        const char *characters = character_classes[(unsigned char)shape[i]];
        kf_buf_add_byte(out, characters[seed[i + 1] % strlen(characters)]);
    }
}

/* counter, type, master password, user, site */
static kf_err *derive_password(kf_tpl_call *call)
{
    const char *shapes = shapes_of(call->args[1].string);
    if (shapes == NULL) {
        return KF_TPL_FAIL("the type must be maximum, long, medium, short, basic or pin");
    }
    KF_CHECK(kf_tpl_check_time(call->render));
    KF_AUTO(kf_buf_clear) kf_buf key = { 0 };
    int64_t began = kf_thread_cpu();
    KF_CHECK(add_master_key(&key, call->args[2].string, call->args[3].string));
    KF_CHECK(kf_tpl_check_key_time(call->render, began, &(int64_t){ 0 }));

    KF_AUTO(kf_buf_clear) kf_buf site = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf seed = { 0 };
    KF_AUTO(kf_buf_clear) kf_buf password = { 0 };
    add_scoped(&site, call->args[4].string);
    add_big_endian(&site, (uint32_t)call->args[0].integer);
    kf_hmac(&seed, KF_SHA256, kf_buf_span(&key), kf_buf_span(&site));
    add_shaped(&password, shapes, kf_octets(kf_buf_span(&seed)));
    return kf_tpl_return_buf(call, &password);
}

const kf_tpl_function kf_tpl_passwords_functions[] = {
    { "bcrypt", "s", bcrypt },
    { "htpasswd", "sss*", htpasswd },
    { "derivePassword", "ussss", derive_password },
    { 0 },
};
