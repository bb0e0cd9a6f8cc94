#include "tls.h"

#include "keyferry/base/file.h"
#include "keyferry/base/log.h"

#include <errno.h>
#include <glob.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SYSTEM_FOLDER "/etc/ssl/certs"
#define ROOTS_FILE_LIMIT (4 * KF_MIB)

/* In Go each variable replaces one of two copies of the system's roots, the bundle or the folder.
 * So either alone adds roots, and only both together replace them. */
kf_roots kf_roots_from_environment(void)
{
    kf_span file = kf_span_of(getenv("SSL_CERT_FILE"));
    kf_span folders = kf_span_of(getenv("SSL_CERT_DIR"));
    kf_buf list = { 0 };
    kf_buf_add(&list, folders);
    if (folders.len == 0 || file.len == 0) {
        kf_buf_add_str(&list, folders.len ? ":" SYSTEM_FOLDER : SYSTEM_FOLDER);
    }
    return (kf_roots){ .folders = kf_buf_take(&list), .file = file.len ? kf_span_dup(file) : NULL };
}

void kf_roots_clear(kf_roots *roots)
{
    kf_str_free(&roots->folders);
    kf_str_free(&roots->file);
    sk_X509_INFO_pop_free(roots->more, X509_INFO_free);
    roots->more = NULL;
}

static void load_file(kf_roots *roots, const char *path)
{
    KF_AUTO(kf_buf_clear) kf_buf pem = { 0 };
    KF_AUTO(kf_err_free) kf_err *err = kf_file_read(path, ROOTS_FILE_LIMIT, &pem);
    if (err != NULL || !kf_pem_read_all(roots->more, kf_buf_span(&pem))) {
        kf_log(KF_WARN, "cannot load CA certificates", "file", path, "error",
               err ? kf_err_text(err) : "damaged PEM");
    }
}

static bool is_file(const char *path)
{
    struct stat status;
    return path != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static int on_unreadable_folder(const char *path, int cause)
{
    (void)path;
    kf_need_memory(cause != ENOMEM);
    return 0;
}

static bool find_files(const char *pattern, int flags, glob_t *found)
{
    int code = glob(pattern, flags, on_unreadable_folder, found);
    kf_need_memory(code != GLOB_NOSPACE);
    return code == 0;
}

/* A mounted ConfigMap has no hashed names, so OpenSSL would find nothing in it. */
static void load_unless_hashed(kf_roots *roots, kf_span folder)
{
    KF_AUTO(kf_str_free) char *hashed = kf_format("%.*s/????????.0", KF_SPAN_ARGS(folder));
    KF_AUTO(kf_str_free) char *all = kf_format("%.*s/*", KF_SPAN_ARGS(folder));
    KF_AUTO(globfree) glob_t hashes = { 0 };
    KF_AUTO(globfree) glob_t files = { 0 };
    if (!find_files(hashed, GLOB_NOSORT, &hashes) && find_files(all, 0, &files)) {
        for (size_t i = 0; i < files.gl_pathc; i++) {
            if (is_file(files.gl_pathv[i])) {
                load_file(roots, files.gl_pathv[i]);
            }
        }
    }
}

static void load_more(kf_roots *roots)
{
    roots->more = kf_need(sk_X509_INFO_new_null());
    if (roots->file != NULL) {
        load_file(roots, roots->file);
    }
    kf_span rest = kf_span_of(roots->folders);
    for (kf_span folder; kf_span_split(&rest, ':', &folder);) {
        if (folder.len > 0) {
            load_unless_hashed(roots, folder);
        }
    }
}

/* libcurl would parse a bundle again for every connection. It ignores this callback when it picks
 * a connection to reuse, which is safe because it does compare the folders, set only beside it. */
static CURLcode add_more_roots(CURL *easy, void *context, void *argument)
{
    (void)easy;
    kf_roots *roots = argument;
    if (roots->more == NULL) {
        load_more(roots);
    }
    for (int i = 0; i < sk_X509_INFO_num(roots->more); i++) {
        X509 *certificate = sk_X509_INFO_value(roots->more, i)->x509;
        if (certificate != NULL) {
            X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
        }
    }
    return CURLE_OK;
}

static void set_blob(CURL *easy, CURLoption option, kf_span bytes)
{
    struct curl_blob blob = { (void *)bytes.data, bytes.len, CURL_BLOB_NOCOPY };
    curl_easy_setopt(easy, option, &blob);
}

void kf_tls_apply(CURL *easy, const kf_tls *tls, kf_roots *roots)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    /* That cache belongs to the handle, which lives for one call. */
    curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    if (tls->insecure) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (tls->ca.len > 0) {
        set_blob(easy, CURLOPT_CAINFO_BLOB, tls->ca);
    } else {
        curl_easy_setopt(easy, CURLOPT_CAPATH, roots->folders);
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, add_more_roots);
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, roots);
    }
    if (tls->certificate.len > 0) {
        set_blob(easy, CURLOPT_SSLCERT_BLOB, tls->certificate);
        set_blob(easy, CURLOPT_SSLKEY_BLOB, tls->key);
    }
}

void kf_tls_apply_to_proxy(CURL *easy, const kf_roots *roots)
{
    curl_easy_setopt(easy, CURLOPT_PROXY_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, is_file(roots->file) ? roots->file : NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY_CAPATH, roots->folders);
}
