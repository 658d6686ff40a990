/* libpq is built with its portable digests, so that only TLS has to start OpenSSL. A SCRAM login then spends most of
 * its time in them. These hand its SHA-256 to OpenSSL's low-level one, which is faster and needs no start. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

/* libpq keeps the state in a union with that of SHA-512, so there is room for OpenSSL's. */
_Static_assert(sizeof(SHA256_CTX) <= 8 * 8 + 2 * 8 + 128, "it fits in a pg_sha512_ctx");

void __wrap_pg_sha256_init(SHA256_CTX *state) {
    SHA256_Init(state);
}

void __wrap_pg_sha256_update(SHA256_CTX *state, const unsigned char *bytes, size_t count) {
    SHA256_Update(state, bytes, count);
}

void __wrap_pg_sha256_final(SHA256_CTX *state, unsigned char *digest) {
    SHA256_Final(digest, state);
}
