/* For targets that run templates. The linker puts these in place of library calls that are slow on
 * purpose, which would leave no time for our own code. */
#include <openssl/evp.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names.
int __real_EVP_PKEY_CTX_set_rsa_keygen_bits(EVP_PKEY_CTX *context, int bits);

int __wrap_EVP_PKEY_CTX_set_rsa_keygen_bits(EVP_PKEY_CTX *context, int bits)
{
    (void)bits;
    return __real_EVP_PKEY_CTX_set_rsa_keygen_bits(context, 512);
}

/* DSA has no quick size, so making such a key fails. So does scrypt. */
int __wrap_EVP_PKEY_paramgen_init(void)
{
    return 0;
}

int __wrap_EVP_PBE_scrypt(void)
{
    return 0;
}

const char *__wrap_crypt_rn(const char *phrase, const char *setting)
{
    (void)phrase;
    return setting;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
